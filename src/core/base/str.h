/* Str borrows bytes and has no terminator. Letters, digits and spaces are ASCII's in any locale. */
#pragma once

#include "core/base/arena.h"

#include <stdarg.h>
#include <string.h>

typedef struct {
    const char *ptr;
    size_t len;
} Str;

#define STR(literal) ((Str){"" literal, sizeof(literal) - 1})
/* The two arguments that "%.*s" takes. `s` is evaluated more than once. */
#define STR_ARG(s) (int)MIN((s).len, 4096), (s).len ? (s).ptr : ""
#define STR_NOT_FOUND SIZE_MAX

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool is_digit_or_dot(char c) { return is_digit(c) || c == '.'; }
static inline bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
static inline bool is_alnum(char c) { return is_digit(c) || is_letter(c); }
static inline bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static inline bool is_control(char c) { return (unsigned char)c < ' ' || c == 0x7f; }
static inline bool is_one_of(char c, const char *set) { return c != '\0' && strchr(set, c); }
static inline bool is_name_char(char c) { return is_alnum(c) || is_one_of(c, "-_."); }
static inline char to_lower(char c) { return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c); }
/* The value of a hexadecimal digit, or -1. */
int hex_value(char c);
static inline bool is_hex_digit(char c) { return hex_value(c) >= 0; }

/* NULL gives the empty string. */
Str str_from(const char *text);
/* Both stop at the end of `s`. */
Str str_head(Str s, size_t count);
Str str_skip(Str s, size_t count);
Str str_trim(Str s);
Str str_trim_start(Str s);
/* The last that is not blank. */
Str str_last_line(Str s);

bool str_equal(Str a, Str b);
int str_compare(Str a, Str b);
int str_compare_any_case(Str a, Str b);
bool str_is(Str s, const char *text);
bool str_is_any_case(Str s, const char *text);
bool str_starts(Str s, const char *prefix);
bool str_ends(Str s, const char *suffix);
bool str_all(Str s, bool (*test)(char));
size_t str_find(Str s, Str needle);
bool str_has(Str s, const char *needle);

/* Remove the prefix or suffix if it is there, and say whether it was. */
bool str_eat(Str *s, const char *prefix);
bool str_eat_end(Str *s, const char *suffix);
/* Remove and return a leading run. */
Str str_take_while(Str *s, bool (*test)(char));
Str str_take_until(Str *s, const char *stops);
/* Split around a separator. Without one, `*before` is all of `s` and the result is false. */
bool str_cut(Str s, const char *separator, Str *before, Str *after);
bool str_cut_last(Str s, char separator, Str *before, Str *after);
/* Moves the next piece out of `*rest`; false once `*rest` is empty. */
bool str_next(Str *rest, char separator, Str *piece);
/* The same for words between runs of any of `separators`. */
bool str_next_word(Str *rest, const char *separators, Str *word);

/* Decimal digits only; false on overflow. */
bool str_to_u64(Str s, uint64_t *out);
/* Orders two runs of digits by value, whatever their length. */
int str_compare_digits(Str a, Str b);

/* These return terminated text that lives in `arena`. */
char *str_copy(Arena *arena, Str s);
char *str_lower(Arena *arena, Str s);
/* The environment variable for a setting: "PIP_" and "index-url" give "PIP_INDEX_URL". */
char *str_env_name(Arena *arena, const char *prefix, const char *setting);
char *str_replace(Arena *arena, Str s, const char *old, const char *replacement);
PRINTF_LIKE(2, 3) char *str_format(Arena *arena, const char *format, ...);
PRINTF_LIKE(2, 0) char *str_vformat(Arena *arena, const char *format, va_list args);

/* NULL equals only NULL. */
bool text_equal(const char *a, const char *b);

typedef VEC(const char *) TextList;

/* A list of its arguments, for reading within the enclosing block. */
#define LIST_OF(...)                                                                               \
    ((TextList){(const char *[]){__VA_ARGS__}, COUNT(((const char *[]){__VA_ARGS__})), 0})

bool list_has(const TextList *list, const char *text);
void list_add(Arena *arena, TextList *list, const char *text);
void list_add_once(Arena *arena, TextList *list, const char *text);
void list_add_all(Arena *arena, TextList *list, const TextList *more);
void list_sort(TextList *list);
char *list_join(Arena *arena, const TextList *list, const char *separator);
