#include "core/base/str.h"

#include "core/base/buf.h"

#include <stdio.h>

int hex_value(char c) {
    if (is_digit(c))
        return c - '0';
    return is_one_of(to_lower(c), "abcdef") ? to_lower(c) - 'a' + 10 : -1;
}

Str str_from(const char *text) { return text ? (Str){text, strlen(text)} : STR(""); }

Str str_head(Str s, size_t count) { return (Str){s.ptr, MIN(count, s.len)}; }

Str str_skip(Str s, size_t count) {
    count = MIN(count, s.len);
    return count ? (Str){s.ptr + count, s.len - count} : s;
}

Str str_trim_start(Str s) {
    str_take_while(&s, is_space);
    return s;
}

Str str_trim(Str s) {
    while (s.len && is_space(s.ptr[s.len - 1]))
        s.len--;
    return str_trim_start(s);
}

Str str_last_line(Str s) {
    Str before, last;
    return str_cut_last(str_trim(s), '\n', &before, &last) ? last : before;
}

bool str_equal(Str a, Str b) { return a.len == b.len && str_compare(a, b) == 0; }

int str_compare(Str a, Str b) {
    int order = a.len && b.len ? memcmp(a.ptr, b.ptr, MIN(a.len, b.len)) : 0;
    return order ? COMPARE(order, 0) : COMPARE(a.len, b.len);
}

bool str_is(Str s, const char *text) { return str_equal(s, str_from(text)); }

int str_compare_any_case(Str a, Str b) {
    for (size_t i = 0; i < MIN(a.len, b.len); i++)
        if (to_lower(a.ptr[i]) != to_lower(b.ptr[i]))
            return COMPARE(to_lower(a.ptr[i]), to_lower(b.ptr[i]));
    return COMPARE(a.len, b.len);
}

bool str_is_any_case(Str s, const char *text) {
    return str_compare_any_case(s, str_from(text)) == 0;
}

bool str_starts(Str s, const char *prefix) { return str_is(str_head(s, strlen(prefix)), prefix); }

bool str_ends(Str s, const char *suffix) {
    size_t len = strlen(suffix);
    return len <= s.len && str_is(str_skip(s, s.len - len), suffix);
}

bool str_all(Str s, bool (*test)(char)) {
    str_take_while(&s, test);
    return s.len == 0;
}

size_t str_find(Str s, Str needle) {
    if (needle.len == 0)
        return 0;
    for (size_t at = 0; s.len - at >= needle.len; at++) {
        const char *first = memchr(s.ptr + at, needle.ptr[0], s.len - at - needle.len + 1);
        if (!first)
            break;
        at = (size_t)(first - s.ptr);
        if (memcmp(first, needle.ptr, needle.len) == 0)
            return at;
    }
    return STR_NOT_FOUND;
}

bool str_has(Str s, const char *needle) { return str_find(s, str_from(needle)) != STR_NOT_FOUND; }

bool str_eat(Str *s, const char *prefix) {
    if (!str_starts(*s, prefix))
        return false;
    *s = str_skip(*s, strlen(prefix));
    return true;
}

bool str_eat_end(Str *s, const char *suffix) {
    if (!str_ends(*s, suffix))
        return false;
    s->len -= strlen(suffix);
    return true;
}

static Str take(Str *s, size_t count) {
    Str head = str_head(*s, count);
    *s = str_skip(*s, count);
    return head;
}

Str str_take_while(Str *s, bool (*test)(char)) {
    size_t count = 0;
    while (count < s->len && test(s->ptr[count]))
        count++;
    return take(s, count);
}

Str str_take_until(Str *s, const char *stops) {
    size_t count = 0;
    while (count < s->len && !is_one_of(s->ptr[count], stops))
        count++;
    return take(s, count);
}

bool str_cut(Str s, const char *separator, Str *before, Str *after) {
    size_t at = str_find(s, str_from(separator));
    *before = str_head(s, at);
    *after = at == STR_NOT_FOUND ? STR("") : str_skip(s, at + strlen(separator));
    return at != STR_NOT_FOUND;
}

bool str_cut_last(Str s, char separator, Str *before, Str *after) {
    size_t end = s.len;
    while (end > 0 && s.ptr[end - 1] != separator)
        end--;
    *before = end ? str_head(s, end - 1) : s;
    *after = end ? str_skip(s, end) : STR("");
    return end > 0;
}

bool str_next(Str *rest, char separator, Str *piece) {
    if (rest->len == 0)
        return false;
    size_t at = str_find(*rest, (Str){&separator, 1});
    *piece = str_head(*rest, at);
    *rest = at == STR_NOT_FOUND ? STR("") : str_skip(*rest, at + 1);
    return true;
}

bool str_next_word(Str *rest, const char *separators, Str *word) {
    while (rest->len && is_one_of(rest->ptr[0], separators))
        *rest = str_skip(*rest, 1);
    *word = str_take_until(rest, separators);
    return word->len > 0;
}

bool str_to_u64(Str s, uint64_t *out) {
    uint64_t value = 0;
    for (size_t i = 0; i < s.len; i++)
        if (!is_digit(s.ptr[i]) || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, (uint64_t)(s.ptr[i] - '0'), &value))
            return false;
    *out = value;
    return s.len > 0;
}

static bool is_zero(char c) { return c == '0'; }

int str_compare_digits(Str a, Str b) {
    str_take_while(&a, is_zero);
    str_take_while(&b, is_zero);
    return a.len != b.len ? COMPARE(a.len, b.len) : str_compare(a, b);
}

char *str_copy(Arena *arena, Str s) {
    char *copy = ARENA_NEW(arena, char, s.len + 1);
    if (s.len)
        memcpy(copy, s.ptr, s.len);
    return copy;
}

char *str_lower(Arena *arena, Str s) {
    char *copy = str_copy(arena, s);
    for (size_t i = 0; i < s.len; i++)
        copy[i] = to_lower(copy[i]);
    return copy;
}

char *str_env_name(Arena *arena, const char *prefix, const char *setting) {
    char *name = str_format(arena, "%s%s", prefix, setting);
    for (char *c = name; *c; c++)
        *c = (char)(*c == '-' ? '_' : is_letter(*c) ? to_lower(*c) - ('a' - 'A') : *c);
    return name;
}

char *str_replace(Arena *arena, Str s, const char *old, const char *replacement) {
    AUTO(buf_free) Buf out = {0};
    Str before;
    while (str_cut(s, old, &before, &s)) {
        buf_add(&out, before);
        buf_add_text(&out, replacement);
    }
    buf_add(&out, before);
    return str_copy(arena, buf_str(&out));
}

char *str_vformat(Arena *arena, const char *format, va_list args) {
    AUTO(buf_free) Buf out = {0};
    buf_vformat(&out, format, args);
    return str_copy(arena, buf_str(&out));
}

char *str_format(Arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *text = str_vformat(arena, format, args);
    va_end(args);
    return text;
}

bool text_equal(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

bool list_has(const TextList *list, const char *text) {
    for (size_t i = 0; i < list->len; i++)
        if (text_equal(list->items[i], text))
            return true;
    return false;
}

void list_add(Arena *arena, TextList *list, const char *text) { VEC_PUSH(arena, list, text); }

void list_add_once(Arena *arena, TextList *list, const char *text) {
    if (!list_has(list, text))
        list_add(arena, list, text);
}

void list_add_all(Arena *arena, TextList *list, const TextList *more) {
    for (size_t i = 0; i < more->len; i++)
        list_add(arena, list, more->items[i]);
}

static int by_bytes(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void list_sort(TextList *list) { VEC_SORT(list, by_bytes); }

char *list_join(Arena *arena, const TextList *list, const char *separator) {
    AUTO(buf_free) Buf out = {0};
    for (size_t i = 0; i < list->len; i++)
        buf_format(&out, "%s%s", i ? separator : "", list->items[i]);
    return str_copy(arena, buf_str(&out));
}
