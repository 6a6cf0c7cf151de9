#include "core/base/glob.h"

#include "core/base/path.h"
#include "core/base/text.h"

static uint32_t take_char(Str *rest) {
    uint32_t code = 0;
    if (utf8_next(rest, &code) || rest->len == 0)
        return code;
    code = (unsigned char)rest->ptr[0];
    *rest = str_skip(*rest, 1);
    return code;
}

static bool is_in_set(Str set, uint32_t code) {
    bool is_negated = str_eat(&set, "!") || str_eat(&set, "^");
    while (set.len > 0) {
        uint32_t first = take_char(&set);
        uint32_t last = set.len > 1 && str_eat(&set, "-") ? take_char(&set) : first;
        if (code >= first && code <= last)
            return !is_negated;
    }
    return is_negated;
}

typedef enum { ONLY_STARS, ALL_WILDCARDS } Syntax;

/* Moves both past one character. */
static bool match_char(Syntax syntax, Str *pattern, Str *name) {
    Str set, after;
    if (pattern->len == 0)
        return false;
    uint32_t code = take_char(name), wanted = take_char(pattern);
    if (syntax == ONLY_STARS)
        return wanted == code;
    if (wanted != '[' || !str_cut(*pattern, "]", &set, &after))
        return wanted == '?' || wanted == code;
    *pattern = after;
    return is_in_set(set, code);
}

/* Only the last star is ever tried again, so no pattern takes long. */
static bool match_name(Syntax syntax, Str pattern, Str name) {
    Str after_star = {0}, tried = {0};
    bool has_star = false;
    while (name.len > 0) {
        if (str_eat(&pattern, "*")) {
            has_star = true;
            after_star = pattern;
            tried = name;
        } else if (!match_char(syntax, &pattern, &name)) {
            if (!has_star)
                return false;
            take_char(&tried);
            pattern = after_star;
            name = tried;
        }
    }
    while (str_eat(&pattern, "*"))
        continue;
    return pattern.len == 0;
}

bool pattern_matches(Str pattern, Str text) { return match_name(ONLY_STARS, pattern, text); }

bool patterns_match(const TextList *patterns, const char *text) {
    Str whole = str_from(text);
    for (size_t i = 0; i < patterns->len; i++)
        if (pattern_matches(str_from(patterns->items[i]), whole))
            return true;
    return false;
}

/* The same as match_name, with names for characters and "**" for the star. */
static bool match_path(Str pattern, Str path) {
    Str after_stars = {0}, tried = {0}, wanted = {0}, name = {0};
    bool has_stars = false;
    while (path.len > 0) {
        bool has_more = str_next(&pattern, '/', &wanted);
        if (has_more && str_is(wanted, "**")) {
            has_stars = true;
            after_stars = pattern;
            tried = path;
        } else if (!has_more || !str_next(&path, '/', &name) ||
                   !match_name(ALL_WILDCARDS, wanted, name)) {
            if (!has_stars)
                return false;
            str_next(&tried, '/', &name);
            pattern = after_stars;
            path = tried;
        }
    }
    return pattern.len == 0;
}

bool glob_starts_from_top(const char *pattern) {
    Str text = str_from(pattern);
    str_eat_end(&text, "/");
    return str_has(text, "/");
}

bool glob_matches(const char *pattern, const char *path, bool is_folder) {
    Str text = str_from(pattern);
    if (str_eat_end(&text, "/") && !is_folder)
        return false;
    if (!glob_starts_from_top(pattern))
        return match_name(ALL_WILDCARDS, text, str_from(path_name(path)));
    str_eat(&text, "/");
    return match_path(text, str_from(path));
}

bool glob_reaches_into(const char *pattern, const char *folder) {
    Str text = str_from(pattern), rest = str_from(folder), wanted;
    str_eat(&text, "/");
    for (Str name; str_next(&rest, '/', &name);) {
        if (!str_next(&text, '/', &wanted) || !match_name(ALL_WILDCARDS, wanted, name))
            return false;
        if (str_is(wanted, "**"))
            return true;
    }
    return text.len > 0;
}
