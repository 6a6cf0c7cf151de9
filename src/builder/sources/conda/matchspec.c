#include "builder/sources/conda/matchspec.h"

#include "builder/sources/conda/version.h"
#include "core/base/buf.h"
#include "core/base/glob.h"
#include "core/base/limits.h"

#define OPERATORS "<>=!~"

/* Evaluates a version expression for one version, noting whether it is well formed. */
typedef struct {
    Str rest, version;
    bool failed;
} Expression;

static bool is_operator_char(char c) { return is_one_of(c, OPERATORS); }

static bool holds(Expression *expression, Str op, Str bound, bool wildcard) {
    int order = conda_version_compare(expression->version, bound);
    bool same =
        wildcard || str_is(op, "=") ? conda_version_starts(expression->version, bound) : order == 0;
    Str series, last;
    if (op.len == 0 || str_is(op, "=") || str_is(op, "=="))
        return same;
    if (str_is(op, "!="))
        return !same;
    if (str_is(op, "~=") && str_cut_last(bound, '.', &series, &last))
        return order >= 0 && conda_version_starts(expression->version, series);
    bool or_equal = str_eat_end(&op, "=");
    if (str_is(op, "<") || str_is(op, ">"))
        return order == 0 ? or_equal : (order < 0) == str_is(op, "<");
    expression->failed = true;
    return false;
}

static bool take_comparison(Expression *expression) {
    Str op = str_take_while(&expression->rest, is_operator_char);
    Str typed = str_take_until(&expression->rest, ",|()"), bound = typed;
    bool wildcard = false;
    while (str_eat_end(&bound, ".*") || str_eat_end(&bound, "*"))
        wildcard = true;
    if (wildcard && bound.len == 0)
        return !str_is(op, "!=");
    if (op.len == 0 && str_has(bound, "*"))
        return pattern_matches(typed, expression->version);
    if (!conda_version_valid(bound))
        expression->failed = true;
    return holds(expression, op, bound, wildcard);
}

/* "," binds tighter than "|". */
static bool take_alternatives(Expression *expression, size_t depth) {
    bool any = false;
    do {
        bool all = true;
        do {
            bool group = depth < LIMIT_NESTING && str_eat(&expression->rest, "(");
            all =
                (group ? take_alternatives(expression, depth + 1) : take_comparison(expression)) &&
                all;
            if (group && !str_eat(&expression->rest, ")"))
                expression->failed = true;
        } while (str_eat(&expression->rest, ","));
        any = any || all;
    } while (str_eat(&expression->rest, "|"));
    return any;
}

static bool expression_valid(const char *text) {
    Expression expression = {.rest = str_from(text), .version = STR("0")};
    take_alternatives(&expression, 0);
    return !expression.failed && expression.rest.len == 0;
}

bool matchspec_admits(const MatchSpec *spec, const char *version, const char *build) {
    Expression expression = {.rest = str_from(spec->version), .version = str_from(version)};
    return (!spec->build || pattern_matches(str_from(spec->build), str_from(build))) &&
           (!spec->version || take_alternatives(&expression, 0));
}

/* Drops the spaces inside a version expression, and turns an "=" before the build into one. */
static const char *separate_words(Arena *arena, Str text) {
    AUTO(buf_free) Buf out = {0};
    for (text = str_trim(text); text.len > 0; text = str_skip(text, 1)) {
        char c = text.ptr[0];
        bool joined = out.len == 0 || is_one_of(out.ptr[out.len - 1], OPERATORS ",|( ");
        Str ahead = str_trim_start(text);
        if (is_space(c) && (joined || is_one_of(ahead.ptr[0], ",|)")))
            continue;
        buf_add_char(&out, (char)(is_space(c) || (c == '=' && !joined) ? ' ' : c));
    }
    return str_copy(arena, buf_str(&out));
}

static bool read_version_and_build(Arena *arena, Str text, MatchSpec *spec) {
    Str version, build;
    str_cut(str_from(separate_words(arena, text)), " ", &version, &build);
    /* "x=1.8" is fuzzy, but "x=1.8=build" is exact. */
    if (build.len > 0 && !str_starts(version, "==") && !str_has(version, ",") &&
        !str_has(version, "|"))
        str_eat(&version, "=");
    spec->version = version.len ? str_copy(arena, version) : NULL;
    spec->build = build.len ? str_copy(arena, build) : NULL;
    return !str_has(build, " ") && !str_has(build, "<") && !str_has(build, ">");
}

static bool read_brackets(Arena *arena, Str rest, MatchSpec *spec) {
    for (Str key, value; str_trim(rest).len > 0;) {
        if (!str_cut(rest, "=", &key, &rest))
            return false;
        rest = str_trim_start(rest);
        const char *end = str_eat(&rest, "'") ? "'" : str_eat(&rest, "\"") ? "\"" : ",";
        str_cut(rest, end, &value, &rest);
        rest = str_trim_start(rest);
        str_eat(&rest, ",");
        if (str_is(str_trim(key), "version"))
            spec->version = separate_words(arena, value);
        else if (str_is(str_trim(key), "build"))
            spec->build = str_copy(arena, str_trim(value));
        else
            return false;
    }
    return true;
}

bool matchspec_parse(Arena *arena, Str text, MatchSpec *out, Err *err) {
    Str rest = str_trim(text), channel, after, brackets;
    *out = (MatchSpec){0};
    if (str_cut(rest, "::", &channel, &after)) {
        out->channel = str_copy(arena, str_take_until(&channel, "/"));
        rest = after;
    }
    Str name = str_take_while(&rest, is_name_char);
    out->name = str_lower(arena, name);
    bool has_brackets = str_cut(rest, "[", &rest, &brackets);
    if (name.len > 0 && read_version_and_build(arena, rest, out) &&
        (!has_brackets || (str_eat_end(&brackets, "]") && read_brackets(arena, brackets, out))) &&
        (!out->version || expression_valid(out->version)))
        return true;
    err_set(err, ERR_INPUT, "'%.*s' is not a valid conda requirement", STR_ARG(text));
    return err_hint(err, "write a name and a version, as in numpy=1.18 or \"numpy >=1.16,<1.19\"");
}
