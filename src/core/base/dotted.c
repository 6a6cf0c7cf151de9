#include "core/base/dotted.h"

bool dotted_valid(const char *text) {
    Str rest = str_from(text);
    do {
        size_t digits = str_take_while(&rest, is_digit).len;
        if (digits == 0 || digits > 9)
            return false;
    } while (str_eat(&rest, "."));
    return rest.len == 0;
}

size_t dotted_parts(const char *text) {
    size_t count = 0;
    for (Str rest = str_from(text), part; str_next(&rest, '.', &part);)
        count++;
    return count;
}

uint64_t dotted_part(const char *text, size_t index) {
    uint64_t value = 0;
    for (Str rest = str_from(text), part; str_next(&rest, '.', &part);)
        if (index-- == 0)
            return str_to_u64(str_take_while(&part, is_digit), &value) ? value : 0;
    return 0;
}

static int compare_parts(const char *a, const char *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t left = dotted_part(a, i), right = dotted_part(b, i);
        if (left != right)
            return COMPARE(left, right);
    }
    return 0;
}

int dotted_compare(const char *a, const char *b) {
    return compare_parts(a, b, MAX(dotted_parts(a), dotted_parts(b)));
}

bool dotted_agree(const char *a, const char *b) {
    return compare_parts(a, b, MIN(dotted_parts(a), dotted_parts(b))) == 0;
}

const char *dotted_series(Arena *arena, const char *text) {
    if (dotted_parts(text) < 2)
        return text;
    return str_format(arena, "%u.%u", (unsigned)dotted_part(text, 0),
                      (unsigned)dotted_part(text, 1));
}

const char *dotted_later(const char *a, const char *b) {
    return !a || (b && dotted_compare(b, a) > 0) ? b : a;
}

bool dotted_is_older(const char *text, const char *than) {
    return compare_parts(text, than, MIN(dotted_parts(text), dotted_parts(than))) < 0;
}

bool dotted_is_update(const char *text, const char *of) {
    return dotted_part(text, 0) == dotted_part(of, 0) && dotted_compare(text, of) > 0;
}

const char *dotted_take(Arena *arena, Str *rest) {
    Str number = str_take_while(rest, is_digit_or_dot);
    str_eat_end(&number, ".");
    const char *text = str_copy(arena, number);
    return dotted_valid(text) ? text : NULL;
}
