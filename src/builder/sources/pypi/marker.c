#include "builder/sources/pypi/requirement.h"
#include "core/base/buf.h"
#include "core/base/limits.h"

typedef struct {
    Str rest;
    const Python *python;
    const char *extra;
    bool failed;
} Marker;

typedef struct {
    Str text;
    bool is_extra, is_version;
} Value;

static bool is_variable_char(char c) { return is_alnum(c) || is_one_of(c, "_."); }

/* "3.7" of "3.7.12". */
static Str series_of(Str version) {
    Str rest = version;
    str_take_while(&rest, is_digit);
    str_eat(&rest, ".");
    str_take_while(&rest, is_digit);
    return str_head(version, version.len - rest.len);
}

static Value variable(Marker *marker, Str typed) {
    Str version = str_from(marker->python->version);
    const Platform *platform = marker->python->platform;
    if (str_equal(typed, STR("extra")))
        return (Value){.text = str_from(marker->extra), .is_extra = true};
    const struct {
        const char *name, *old_name; /* the second is PEP 345's */
        Value value;
    } variables[] = {
        {"python_version", NULL, {series_of(version), .is_version = true}},
        {"python_full_version", NULL, {version, .is_version = true}},
        {"implementation_version", NULL, {version, .is_version = true}},
        {"implementation_name", NULL, {STR("cpython")}},
        {"platform_python_implementation", "platform.python_implementation", {STR("CPython")}},
        {"python_implementation", NULL, {STR("CPython")}},
        {"os_name", "os.name", {str_from(platform->system->os_name)}},
        {"sys_platform", "sys.platform", {str_from(platform->system->sys_platform)}},
        {"platform_system", NULL, {str_from(platform->system->platform_system)}},
        {"platform_machine", "platform.machine", {str_from(platform->python_machine)}},
        /* The target's kernel is not known. */
        {"platform_release", NULL, {STR(""), .is_version = true}},
        {"platform_version", "platform.version", {STR("")}},
    };
    for (size_t i = 0; i < COUNT(variables); i++)
        if (str_is(typed, variables[i].name) ||
            (variables[i].old_name && str_is(typed, variables[i].old_name)))
            return variables[i].value;
    marker->failed = true;
    return (Value){.text = STR("")};
}

static Value take_value(Marker *marker) {
    marker->rest = str_trim_start(marker->rest);
    const char *quote = str_eat(&marker->rest, "'")    ? "'"
                        : str_eat(&marker->rest, "\"") ? "\""
                                                       : NULL;
    Str text;
    if (!quote)
        return variable(marker, str_take_while(&marker->rest, is_variable_char));
    if (!str_cut(marker->rest, quote, &text, &marker->rest))
        marker->failed = true;
    return (Value){.text = text};
}

static bool eat_word(Marker *marker, const char *word) {
    Str ahead = str_trim_start(marker->rest);
    if (!str_is(str_take_while(&ahead, is_variable_char), word))
        return false;
    marker->rest = ahead;
    return true;
}

static bool is_operator_char(char c) { return is_one_of(c, "<>=!~"); }

static bool compare(Marker *marker, Value left, Str op, Value right) {
    static const char *const with_equal[] = {"==", "<=", ">="};
    bool is_for_versions = str_is(op, "===") || str_is(op, "~=");
    bool admits_equal = false;
    for (size_t i = 0; i < COUNT(with_equal); i++)
        admits_equal = admits_equal || str_is(op, with_equal[i]);
    if (!is_for_versions && !admits_equal && !str_is(op, "!=") && !str_is(op, "<") &&
        !str_is(op, ">"))
        marker->failed = true;
    if (left.is_version || right.is_version) {
        AUTO(buf_free) Buf clause = {0};
        Comparison comparison;
        Version version;
        buf_add(&clause, op);
        buf_add(&clause, right.text);
        if (comparison_parse_strictly(buf_str(&clause), &comparison))
            return (version_parse(left.text, &version) || comparison.op == OP_IDENTICAL) &&
                   comparison_admits(&comparison, &version);
    }
    /* Text has no order, so only the "equal" in an operator can hold. */
    marker->failed = marker->failed || is_for_versions;
    return str_equal(left.text, right.text) ? admits_equal : str_is(op, "!=");
}

/* PEP 685. Unlike a project's name, the text may start or end with a separator. */
static Str extra_name(Buf *name, Str text) {
    for (size_t i = 0; i < text.len; i++)
        if (!is_one_of(text.ptr[i], "-_."))
            buf_add_char(name, to_lower(text.ptr[i]));
        else if (!str_ends(buf_str(name), "-"))
            buf_add_char(name, '-');
    return buf_str(name);
}

static bool take_comparison(Marker *marker) {
    AUTO(buf_free) Buf left_name = {0};
    AUTO(buf_free) Buf right_name = {0};
    Value left = take_value(marker);
    marker->rest = str_trim_start(marker->rest);
    Str op = str_take_while(&marker->rest, is_operator_char);
    bool negated = op.len == 0 && eat_word(marker, "not");
    if (op.len == 0 && !eat_word(marker, "in"))
        marker->failed = true;
    Value right = take_value(marker);
    if (left.is_extra || right.is_extra) {
        left.text = extra_name(&left_name, left.text);
        right.text = extra_name(&right_name, right.text);
    }
    if (op.len == 0)
        return (str_find(right.text, left.text) != STR_NOT_FOUND) != negated;
    return compare(marker, left, op, right);
}

static bool take_or(Marker *marker, size_t depth);

static bool take_group(Marker *marker, size_t depth) {
    marker->rest = str_trim_start(marker->rest);
    if (depth >= LIMIT_NESTING || !str_eat(&marker->rest, "("))
        return take_comparison(marker);
    bool holds = take_or(marker, depth + 1);
    marker->rest = str_trim_start(marker->rest);
    if (!str_eat(&marker->rest, ")"))
        marker->failed = true;
    return holds;
}

static bool take_or(Marker *marker, size_t depth) {
    bool any = false;
    do {
        bool all = true;
        do
            all = take_group(marker, depth) && all;
        while (eat_word(marker, "and"));
        any = any || all;
    } while (eat_word(marker, "or"));
    return any;
}

bool marker_evaluate(Str text, const Python *python, const char *extra, bool *out) {
    Marker marker = {.rest = text, .python = python, .extra = extra};
    *out = take_or(&marker, 0);
    return !marker.failed && str_trim(marker.rest).len == 0;
}
