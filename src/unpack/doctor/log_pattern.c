#include "unpack/doctor/log_pattern.h"

#define GAP_MAX 240
#define WORD_MAX 120
/* Bounds the backtracking of a pattern with many wildcards. */
#define ATTEMPTS_MAX 4000

typedef struct {
    Str text;
    PatternMatch *match;
    size_t attempts;
} Matcher;

static bool match_from(Matcher *matcher, const char *pattern, size_t at, size_t captures);

static bool is_break(char c) { return c == '\n' || c == '\r'; }
static bool is_word_char(char c) { return is_name_char(c) || c == '+'; }

static size_t past_spaces(Str text, size_t at) {
    while (at < text.len && is_space(text.ptr[at]))
        at++;
    return at;
}

/* Skips white space only if a line ends in it. */
static size_t past_break(Str text, size_t at) {
    size_t end = past_spaces(text, at);
    for (size_t i = at; i < end; i++)
        if (is_break(text.ptr[i]))
            return end;
    return at;
}

static bool match_gap(Matcher *matcher, const char *rest, size_t at, size_t captures) {
    for (size_t end = at; end <= MIN(at + GAP_MAX, matcher->text.len); end++)
        if (match_from(matcher, rest, end, captures))
            return true;
    return false;
}

/* A run takes the rest of its word, less a full stop. It goes on in the next line only if the rest
 * of the pattern does not match otherwise. */
static bool match_run(Matcher *matcher, const char *rest, size_t at, size_t captures,
                      bool (*belongs)(char)) {
    Str text = matcher->text;
    for (size_t start = past_break(text, at), end = start; end - start < WORD_MAX;) {
        size_t line_start = end;
        while (end < text.len && belongs(text.ptr[end]))
            end++;
        if (end == line_start)
            return false;
        size_t stop = text.ptr[end - 1] == '.' ? end - 1 : end;
        if (stop > start && match_from(matcher, rest, stop, captures))
            return true;
        end = past_break(text, end);
    }
    return false;
}

static bool match_from(Matcher *matcher, const char *pattern, size_t at, size_t captures) {
    Str text = matcher->text;
    if (++matcher->attempts > ATTEMPTS_MAX)
        return false;
    for (; *pattern; pattern++) {
        if (*pattern == '*')
            return match_gap(matcher, pattern + 1, at, captures);
        if (*pattern == '@' || *pattern == '#')
            return match_run(matcher, pattern + 1, at, captures,
                             *pattern == '@' ? is_word_char : is_digit_or_dot);
        if (*pattern == '{') {
            Str name = {pattern + 1, strcspn(pattern + 1, ":")};
            matcher->match->captures[captures] = (PatternGroup){name, {text.ptr + at, 0}};
            pattern += name.len + 1;
        } else if (*pattern == '}') {
            Str *captured = &matcher->match->captures[captures++].text;
            captured->len = (size_t)(text.ptr + at - captured->ptr);
        } else if (*pattern == ' ') {
            at = past_spaces(text, at);
        } else {
            at = past_break(text, at);
            if (at == text.len || to_lower(text.ptr[at++]) != to_lower(*pattern))
                return false;
        }
    }
    matcher->match->count = captures;
    matcher->match->len = at;
    return true;
}

bool pattern_match(const char *pattern, Str text, PatternMatch *out) {
    Matcher matcher = {.text = str_head(text, PATTERN_REACH), .match = out, .attempts = 0};
    return match_from(&matcher, pattern, 0, 0);
}

char pattern_initial(const char *pattern) {
    const char *colon = pattern[0] == '{' ? strchr(pattern, ':') : NULL;
    return to_lower(*(colon ? colon + 1 : pattern));
}

bool pattern_valid(const char *pattern) {
    size_t captures = 0;
    for (Str rest = str_from(pattern), inside, name; rest.len > 0;) {
        str_take_until(&rest, "{}");
        if (rest.len == 0)
            break;
        if (!str_eat(&rest, "{") || !str_cut(rest, "}", &inside, &rest) || str_has(inside, "{") ||
            !str_cut(inside, ":", &name, &inside) || name.len == 0 || inside.len == 0 ||
            ++captures > PATTERN_CAPTURES_MAX)
            return false;
    }
    return is_alnum(pattern_initial(pattern));
}
