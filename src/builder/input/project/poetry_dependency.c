#include "builder/input/common/parts.h"
#include "builder/input/project/lock_graph.h"
#include "builder/input/project/poetry.h"
#include "core/base/dotted.h"

#include <inttypes.h>

static bool is_operator_char(char c) { return is_one_of(c, "<>=!~^"); }

/* The first release past those that share its first `count` numbers. */
static const char *next_release(Arena *arena, const char *release, size_t count) {
    AUTO(buf_free) Buf text = {0};
    for (size_t i = 0; i < count; i++)
        buf_format(&text, "%s%" PRIu64, i ? "." : "", dotted_part(release, i) + (i + 1 == count));
    return str_copy(arena, buf_str(&text));
}

static const char *clause_of(Arena *arena, Str op, Str number) {
    Version version;
    bool is_series = false;
    while (str_eat_end(&number, ".*") || str_eat_end(&number, ".x") || str_eat_end(&number, ".X"))
        is_series = true;
    if (str_is(number, "*") || str_is_any_case(number, "x"))
        return "";
    if (!version_parse(number, &version))
        return NULL;
    const char *release = str_copy(arena, version.release);
    size_t parts = dotted_parts(release), fixed = 1;
    if (op.len == 0 || str_is(op, "=") || str_is(op, "==") || str_is(op, "!="))
        return str_format(arena, "%s%.*s%s", str_is(op, "!=") ? "!=" : "==", STR_ARG(number),
                          is_series ? ".*" : "");
    if (!str_is(op, "^") && !str_is(op, "~"))
        return str_format(arena, "%.*s%.*s", STR_ARG(op), STR_ARG(number));
    /* "^" keeps the first number that is not zero, and "~" the first two. */
    while (str_is(op, "^") && fixed < MIN(parts, 3) && dotted_part(release, fixed - 1) == 0)
        fixed++;
    return str_format(arena, ">=%.*s,<%s", STR_ARG(number),
                      next_release(arena, release, str_is(op, "~") ? MIN(parts, 2) : fixed));
}

bool poetry_versions(Arena *arena, const char *constraint, TextList *out) {
    *out = (TextList){0};
    for (Str rest = str_from(constraint), alternative; str_next_word(&rest, "|", &alternative);) {
        TextList clauses = {0};
        Specifier specifier;
        for (alternative = str_trim(alternative); alternative.len > 0;
             alternative = str_trim_start(alternative)) {
            Str op = str_take_while(&alternative, is_operator_char);
            alternative = str_trim_start(alternative);
            const char *clause = clause_of(arena, op, str_take_until(&alternative, ", "));
            if (!clause)
                return false;
            if (clause[0])
                list_add(arena, &clauses, clause);
            alternative = str_trim_start(alternative);
            str_eat(&alternative, ",");
        }
        list_add(arena, out, list_join(arena, &clauses, ","));
        if (!specifier_parse(arena, str_from(out->items[out->len - 1]), &specifier))
            return false;
    }
    if (out->len == 0)
        list_add(arena, out, "");
    return true;
}

/* Ranges that touch, as "^1 || ^2" gives, are one range. */
const char *poetry_versions_as_one(Arena *arena, const TextList *versions) {
    Str low = STR(""), high = STR(""), from, to;
    if (versions->len == 1 || list_has(versions, ""))
        return versions->len == 1 ? versions->items[0] : "";
    for (size_t i = 0; i < versions->len; i++) {
        Version start, end, reached;
        if (!str_cut(str_from(versions->items[i]), ",<", &from, &to) || !str_eat(&from, ">=") ||
            !version_parse(from, &start) || !version_parse(to, &end))
            return NULL;
        if (i > 0 && (!version_parse(high, &reached) || version_compare(&start, &reached) != 0))
            return NULL;
        low = i == 0 ? from : low;
        high = to;
    }
    return str_format(arena, ">=%.*s,<%.*s", STR_ARG(low), STR_ARG(high));
}

static bool read_versions(const Reading *reading, const ConfigNode *node, TextList *out, Err *err) {
    if (poetry_versions(reading->arena, config_text(node), out))
        return true;
    err_set(err, ERR_INPUT, "'%s' is not a version as Poetry writes one", config_text(node));
    err_hint(err, "write one such as \"^1.2\" or \">=1.2,<2\"");
    return reading_fail_at(reading, node, err);
}

bool poetry_python_marker(const Reading *reading, const ConfigNode *node, const char **out,
                          Err *err) {
    Arena *arena = reading->arena;
    TextList versions, markers = {0};
    if (!read_versions(reading, node, &versions, err))
        return false;
    for (size_t i = 0; i < versions.len; i++) {
        Str exact = str_from(versions.items[i]);
        bool means_series =
            str_eat(&exact, "==") && dotted_valid(exact.ptr) && dotted_parts(exact.ptr) <= 2;
        list_add(arena, &markers,
                 marker_of_python(arena, means_series ? str_format(arena, "==%s.*", exact.ptr)
                                                      : versions.items[i]));
    }
    *out = marker_or(arena, &markers);
    return true;
}

static bool check_keys(const Reading *reading, const ConfigNode *table, Err *err) {
    TextList known = LIST_OF("version", "extras", "markers", "python", "platform", "optional",
                             "source", "allow-prereleases", "allows-prereleases", "git", "rev",
                             "tag", "branch", "subdirectory", "url", "path", "file", "develop");
    for (size_t i = 0; i < config_key_count(table); i++) {
        const ConfigNode *key = table->children.items[i].key;
        if (!list_has(&known, key->text))
            return fail_setting(reading, key,
                                msg_format(reading->arena, "the dependency's key '%s'", key->text),
                                POETRY_LOCK_COMMAND, err);
    }
    return true;
}

static bool read_one(const Reading *reading, const char *name, const ConfigNode *entry,
                     PoetryDependencies *out, Err *err) {
    Arena *arena = reading->arena;
    const char *platform = config_get_text(entry, "platform"), *of_python = NULL;
    TextList extras = config_texts(arena, config_get(entry, "extras"));
    PoetryDependency dependency = {.place = {.name = name, .node = entry},
                                   .marker = config_get_text(entry, "markers"),
                                   .source = config_get_text(entry, "source"),
                                   .is_optional = config_is_true(entry, "optional"),
                                   .allows_prereleases =
                                       config_is_true(entry, "allow-prereleases") ||
                                       config_is_true(entry, "allows-prereleases")};
    if (!check_keys(reading, entry, err) ||
        !poetry_python_marker(reading, config_get(entry, "python"), &of_python, err))
        return false;
    if (!read_versions(reading, entry->text ? entry : config_get(entry, "version"),
                       &dependency.versions, err))
        return false;
    if (!locked_set_from_table(reading, &dependency.place, entry, err))
        return reading_fail_at(reading, entry, err);
    for (size_t i = 0; i < extras.len; i++)
        parts_add_names(arena, str_from(extras.items[i]), &dependency.extras);
    dependency.marker = marker_and(arena, dependency.marker, of_python);
    if (platform && !text_equal(platform, "*"))
        dependency.marker = marker_and(arena, dependency.marker,
                                       str_format(arena, "sys_platform == '%s'", platform));
    VEC_PUSH(arena, out, dependency);
    return lock_check_marker(reading, entry, dependency.marker, err);
}

bool poetry_dependencies_read(const Reading *reading, const ConfigNode *table,
                              PoetryDependencies *out, Err *err) {
    TextList names = parts_keys(reading->arena, table);
    for (size_t i = 0; i < names.len; i++) {
        const ConfigNode *entry = table->children.items[i].value;
        if (text_equal(names.items[i], "python"))
            continue;
        if (entry->kind != NODE_LIST && !read_one(reading, names.items[i], entry, out, err))
            return false;
        for (size_t k = 0; k < config_length(entry); k++)
            if (!read_one(reading, names.items[i], config_at(entry, k), out, err))
                return false;
    }
    return true;
}
