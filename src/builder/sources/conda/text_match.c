#include "builder/sources/conda/text_match.h"

#include "core/base/buf.h"
#include "core/base/glob.h"
#include "core/base/message.h"

#include <regex.h>

/* The C library copies a group for each repetition, so these keep what it compiles small. */
#define REGEX_BYTES_MAX 200
#define REPETITIONS_MAX 1024

struct Regex {
    regex_t compiled;
};

static void regex_free(void *regex) { regfree(&((Regex *)regex)->compiled); }

static uint64_t repetitions_at(Str rest) {
    uint64_t most = 2, bound = 0;
    Str bounds = str_eat(&rest, "{") ? str_take_until(&rest, "}") : STR("");
    for (Str number; str_next(&bounds, ',', &number);)
        most = MAX(most, number.len > 0 && !str_to_u64(number, &bound) ? UINT64_MAX : bound);
    return MIN(most, REPETITIONS_MAX + 1);
}

/* From Python's dialect to that of POSIX. False if POSIX has no way to say it. */
static bool translate(Str rest, Buf *out) {
    uint64_t repetitions = 1;
    for (bool in_set = false; rest.len > 0 && repetitions <= REPETITIONS_MAX;) {
        char c = rest.ptr[0];
        if (!in_set && is_one_of(c, "+{*"))
            repetitions *= repetitions_at(rest);
        if (str_eat(&rest, "\\d")) {
            buf_add_text(out, in_set ? "0-9" : "[0-9]");
        } else if (str_eat(&rest, "\\w")) {
            buf_add_text(out, in_set ? "a-z0-9_" : "[a-z0-9_]");
        } else if (c == '\\') {
            if (rest.len < 2 || is_alnum(rest.ptr[1]) ||
                (in_set && !is_one_of(rest.ptr[1], "._+*")))
                return false;
            buf_add(out, str_skip(str_head(rest, 2), in_set));
            rest = str_skip(rest, 2);
        } else if (!in_set && str_eat(&rest, "(?")) {
            buf_add_char(out, '(');
            if (!str_eat(&rest, ":"))
                return false;
        } else {
            in_set = c == '[' || (in_set && c != ']');
            buf_add_char(out, c);
            rest = str_skip(rest, 1);
        }
    }
    return repetitions <= REPETITIONS_MAX;
}

const char *text_match_compile(Arena *arena, const char *pattern, const Regex **out) {
    AUTO(buf_free) Buf posix = {0};
    Str text = str_from(pattern);
    *out = NULL;
    if (!str_starts(text, "^"))
        return NULL;
    if (!str_ends(text, "$"))
        return N_("its regular expression does not end in $");
    if (text.len > REGEX_BYTES_MAX || !translate(text, &posix))
        return N_(
            "its regular expression is too large, or has a look-around, a back-reference or a "
            "class other than \\d and \\w");
    Regex *regex = ARENA_NEW(arena, Regex, 1);
    if (regcomp(&regex->compiled, buf_text(&posix), REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return N_("its regular expression is malformed");
    arena_defer(arena, regex_free, regex);
    *out = regex;
    return NULL;
}

static bool is_lower(char c) { return c == to_lower(c); }

bool text_matches(const char *pattern, const Regex *regex, const char *text) {
    AUTO(arena_free) Arena scratch = {0};
    Str whole = str_from(text);
    if (regex)
        return regexec(&regex->compiled, whole.ptr, 0, NULL, 0) == 0;
    if (!str_all(whole, is_lower))
        whole = str_from(str_lower(&scratch, whole));
    return pattern_matches(str_from(pattern), whole);
}
