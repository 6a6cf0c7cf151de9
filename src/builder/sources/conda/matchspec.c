#include "builder/sources/conda/matchspec.h"

#include "builder/sources/conda/version.h"
#include "core/base/buf.h"
#include "core/base/glob.h"
#include "core/base/limits.h"
#include "core/model/gpu.h"

#include <inttypes.h>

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
    if (spec->build && !text_matches(spec->build, spec->build_regex, build))
        return false;
    if (spec->version_regex)
        return text_matches(spec->version, spec->version_regex, version);
    return !spec->version || take_alternatives(&expression, 0);
}

bool matchspec_admits_build_number(const MatchSpec *spec, uint64_t number) {
    AUTO(arena_free) Arena scratch = {0};
    return !spec->build_number || matchspec_admits(&(MatchSpec){.version = spec->build_number},
                                                   str_format(&scratch, "%" PRIu64, number), "");
}

const char *conda_build_variant(Arena *arena, const char *build) {
    static const char *const variants[] = {"cuda", "gpu", "cpu"};
    for (size_t i = 0; i < COUNT(variants); i++)
        if (str_has(str_from(build), variants[i]))
            return variants[i];
    for (Str rest = str_from(build), part; str_next_word(&rest, "_*", &part);)
        if (cuda_of_label(arena, part))
            return str_copy(arena, part);
    return NULL;
}

bool conda_is_subdir(Str folder) {
    Str system, cpu;
    if (!str_cut(folder, "-", &system, &cpu))
        return str_is(folder, "noarch");
    return str_is(system, "linux") || str_is(system, "win") || str_is(system, "osx");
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
    Str version, build, before, regex;
    if (str_cut(text, "^", &before, &regex)) {
        regex = str_trim(str_skip(text, before.len));
        before = str_trim(before);
        str_eat_end(&before, "=");
        if (before.len > 0) {
            bool is_read = read_version_and_build(
                arena, str_from(str_format(arena, "%.*s *", STR_ARG(before))), spec);
            spec->build = str_copy(arena, regex);
            return is_read;
        }
        spec->version = str_copy(arena, str_take_until(&regex, " "));
        spec->build = regex.len > 0 ? str_copy(arena, str_trim(regex)) : NULL;
        return true;
    }
    str_cut(str_from(separate_words(arena, text)), " ", &version, &build);
    /* "x=1.8" is fuzzy, but "x=1.8=build" is exact. */
    if (build.len > 0 && !str_starts(version, "==") && !str_has(version, ",") &&
        !str_has(version, "|"))
        str_eat(&version, "=");
    spec->version = version.len ? str_copy(arena, version) : NULL;
    spec->build = build.len ? str_copy(arena, build) : NULL;
    return !str_has(build, " ") && !str_has(build, "<") && !str_has(build, ">");
}

static void set_channel(Arena *arena, Str channel, MatchSpec *spec) {
    Str above, last;
    channel = str_trim(channel);
    str_eat_end(&channel, "/");
    if (str_cut_last(channel, '/', &above, &last) && conda_is_subdir(last)) {
        spec->subdir = str_copy(arena, last);
        channel = above;
    }
    spec->channel = str_is(channel, "*") || channel.len == 0 ? NULL : str_copy(arena, channel);
}

/* These give why the spec is unusable, or NULL. */
static const char *fold_pattern(Arena *arena, const char **pattern, const Regex **regex) {
    const char *fault = text_match_compile(arena, *pattern, regex);
    if (*pattern && !*regex)
        *pattern = str_lower(arena, str_from(*pattern));
    return fault;
}

static const char *set_key(Arena *arena, Str key, Str value, MatchSpec *spec) {
    FieldMatch field = {.key = str_copy(arena, key), .pattern = str_copy(arena, value)};
    if (str_is(key, "version")) {
        spec->version = str_starts(value, "^") ? field.pattern : separate_words(arena, value);
    } else if (str_is(key, "build")) {
        spec->build = field.pattern;
    } else if (str_is(key, "build_number")) {
        spec->build_number = separate_words(arena, value);
    } else if (str_is(key, "channel")) {
        set_channel(arena, value, spec);
    } else if (str_is(key, "subdir")) {
        spec->subdir = str_is(value, "*") ? NULL : field.pattern;
    } else if (list_has(&LIST_OF("fn", "md5", "sha256", "license", "license_family", "features",
                                 "track_features"),
                        field.key)) {
        const char *fault = fold_pattern(arena, &field.pattern, &field.regex);
        VEC_PUSH(arena, &spec->fields, field);
        return fault;
    } else {
        return msg_format(arena, "gapcrate does not know its key '%s'", field.key);
    }
    return NULL;
}

static const char *read_brackets(Arena *arena, Str rest, MatchSpec *spec) {
    const char *fault = str_eat(&rest, "[") && str_eat_end(&rest, "]") ? NULL : "";
    for (Str key, value; !fault && str_trim(rest).len > 0;) {
        if (!str_cut(rest, "=", &key, &rest))
            return "";
        rest = str_trim_start(rest);
        const char *end = str_eat(&rest, "'") ? "'" : str_eat(&rest, "\"") ? "\"" : ",";
        str_cut(rest, end, &value, &rest);
        rest = str_trim_start(rest);
        str_eat(&rest, ",");
        fault = set_key(arena, str_trim(key), str_trim(value), spec);
    }
    return fault;
}

/* A bracket inside a regular expression starts no keys. */
static size_t find_brackets(Str text) {
    bool in_regex = false;
    size_t at = 0;
    for (; at < text.len && (in_regex || text.ptr[at] != '['); at++)
        in_regex = text.ptr[at] == '^' || (in_regex && text.ptr[at] != '$');
    return at;
}

/* An empty fault is one of syntax. */
static const char *find_fault(Arena *arena, Str text, MatchSpec *spec) {
    Str rest = str_head(text, find_brackets(text)), brackets = str_skip(text, rest.len);
    Str channel, after;
    if (str_cut(rest, "::", &channel, &after)) {
        set_channel(arena, channel, spec);
        rest = after;
    }
    spec->name = str_lower(arena, str_take_while(&rest, is_name_char));
    if (!spec->name[0] || !read_version_and_build(arena, rest, spec))
        return "";
    const char *fault = brackets.len > 0 ? read_brackets(arena, brackets, spec) : NULL;
    fault = fault ? fault : fold_pattern(arena, &spec->version, &spec->version_regex);
    fault = fault ? fault : fold_pattern(arena, &spec->build, &spec->build_regex);
    if (fault)
        return fault;
    if (spec->version && !spec->version_regex && !expression_valid(spec->version))
        return "";
    return spec->build_number && !expression_valid(spec->build_number) ? "" : NULL;
}

bool matchspec_parse(Arena *arena, Str text, MatchSpec *out, Err *err) {
    *out = (MatchSpec){0};
    const char *fault = find_fault(arena, str_trim(text), out);
    if (!fault)
        return true;
    err_set(err, ERR_INPUT, "'%.*s' is not a valid conda requirement%s%s", STR_ARG(text),
            fault[0] ? ": " : "", fault);
    return err_hint(err, "write a name and a version, as in numpy=1.18 or \"numpy >=1.16,<1.19\"");
}
