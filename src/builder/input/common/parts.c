#include "builder/input/common/parts.h"

#include "builder/input/common/spec.h"
#include "core/model/python_text.h"
#include "core/os/file.h"

#define MARKER_ALWAYS "os_name != ''"

void parts_add_names(Arena *arena, Str names, TextList *out) {
    for (Str rest = str_from(spec_to_ascii(arena, names)), name; str_next_word(&rest, ", ", &name);)
        list_add_once(arena, out, project_name(arena, name));
}

const char *parts_split_extras(Arena *arena, const char *operand, TextList *extras) {
    Str text = str_from(operand), path, names;
    if (!str_eat_end(&text, "]") || !str_cut_last(text, '[', &path, &names) ||
        os_stat(operand).kind != OS_MISSING)
        return operand;
    parts_add_names(arena, names, extras);
    return str_copy(arena, path);
}

TextList parts_take_extras(const Reading *reading) {
    TextList extras = {0};
    reading->request->parts.took_extras = true;
    list_add_all(reading->arena, &extras, &reading->request->parts.extras);
    for (size_t i = 0; i < reading->extras.len; i++)
        list_add_once(reading->arena, &extras, reading->extras.items[i]);
    return extras;
}

TextList parts_take_groups(const Reading *reading) {
    TextList groups = {0};
    reading->request->parts.took_groups = true;
    list_add_all(reading->arena, &groups, &reading->request->parts.groups);
    return groups;
}

bool parts_check_offered(const Reading *reading, const char *kind, const TextList *wanted,
                         const TextList *offered, Err *err) {
    for (size_t i = 0; i < wanted->len; i++) {
        if (list_has(offered, wanted->items[i]))
            continue;
        err_set(err, ERR_INPUT, "%s has no %s '%s'", reading->label, kind, wanted->items[i]);
        return offered->len > 0
                   ? err_hint(err, "it has %s", msg_join_some(reading->arena, *offered, 20, ", "))
                   : err_hint(err, "it has none at all, so leave out that option");
    }
    return true;
}

TextList parts_among(Arena *arena, const TextList *wanted, const TextList *offered) {
    TextList kept = {0};
    for (size_t i = 0; i < wanted->len; i++)
        if (list_has(offered, wanted->items[i]))
            list_add(arena, &kept, wanted->items[i]);
    return kept;
}

TextList parts_keys(Arena *arena, const ConfigNode *table) {
    TextList keys = {0};
    for (size_t i = 0; i < config_key_count(table); i++)
        list_add(arena, &keys, project_name(arena, str_from(table->children.items[i].key->text)));
    return keys;
}

const ConfigNode *parts_get(const ConfigNode *table, const char *name) {
    AUTO(arena_free) Arena scratch = {0};
    for (size_t i = 0; i < config_key_count(table); i++)
        if (text_equal(project_name(&scratch, str_from(table->children.items[i].key->text)), name))
            return table->children.items[i].value;
    return NULL;
}

static bool is_word_char(char c) { return is_alnum(c) || c == '_'; }

static bool eat_word(Str *rest, const char *word) {
    Str ahead = str_trim_start(*rest);
    if (!str_is(str_take_while(&ahead, is_word_char), word))
        return false;
    *rest = ahead;
    return true;
}

static bool take_quoted(Str *rest, Str *out) {
    Str ahead = str_trim_start(*rest);
    const char *quote = str_eat(&ahead, "'") ? "'" : str_eat(&ahead, "\"") ? "\"" : NULL;
    if (!quote || !str_cut(ahead, quote, out, &ahead))
        return false;
    *rest = ahead;
    return true;
}

static bool take_equality(Str *rest, bool *is_negated) {
    *rest = str_trim_start(*rest);
    *is_negated = str_eat(rest, "!=");
    return *is_negated || str_eat(rest, "==");
}

typedef struct {
    Str name;
    bool is_negated, is_of_groups;
} PartQuestion;

static bool take_question(Str *rest, PartQuestion *out) {
    *out = (PartQuestion){0};
    if (eat_word(rest, "extra"))
        return take_equality(rest, &out->is_negated) && take_quoted(rest, &out->name);
    if (!take_quoted(rest, &out->name))
        return false;
    if (take_equality(rest, &out->is_negated))
        return eat_word(rest, "extra");
    out->is_negated = eat_word(rest, "not");
    if (!eat_word(rest, "in"))
        return false;
    out->is_of_groups = eat_word(rest, "dependency_groups");
    return out->is_of_groups || eat_word(rest, "extras");
}

const char *marker_with_parts(Arena *arena, const char *marker, const TextList *extras,
                              const TextList *groups) {
    AUTO(buf_free) Buf out = {0};
    Str rest = str_from(marker), passed;
    if (!str_has(rest, "extra") && !str_has(rest, "dependency_groups"))
        return marker;
    while (rest.len > 0) {
        buf_add(&out, str_take_while(&rest, is_space));
        Str ahead = rest;
        PartQuestion question;
        if (take_question(&ahead, &question)) {
            bool is_wanted = list_has(question.is_of_groups ? groups : extras,
                                      project_name(arena, question.name));
            buf_add_text(&out,
                         is_wanted != question.is_negated ? MARKER_ALWAYS " " : MARKER_NEVER " ");
        } else {
            ahead = rest;
            if (!take_quoted(&ahead, &passed) && str_take_while(&ahead, is_word_char).len == 0)
                ahead = str_skip(rest, 1);
            buf_add(&out, str_head(rest, rest.len - ahead.len));
        }
        rest = ahead;
    }
    return str_copy(arena, buf_str(&out));
}

const char *marker_and(Arena *arena, const char *a, const char *b) {
    return a && b ? str_format(arena, "(%s) and (%s)", a, b) : a ? a : b;
}

const char *marker_or(Arena *arena, const TextList *markers) {
    if (markers->len == 0 || list_has(markers, NULL))
        return NULL;
    return markers->len == 1 ? markers->items[0]
                             : str_format(arena, "(%s)", list_join(arena, markers, ") or ("));
}

static bool is_operator_char(char c) { return is_one_of(c, "<>=!~"); }

const char *marker_of_python(Arena *arena, const char *specifier) {
    TextList clauses = {0};
    for (Str rest = str_from(specifier), clause; str_next_word(&rest, ",", &clause);) {
        clause = str_trim(clause);
        Str op = str_take_while(&clause, is_operator_char);
        if (op.len + clause.len > 0)
            list_add(arena, &clauses,
                     str_format(arena, "python_full_version %.*s '%.*s'", STR_ARG(op),
                                STR_ARG(str_trim(clause))));
    }
    return clauses.len > 0 ? msg_join(arena, &clauses, " and ") : NULL;
}

const char *with_marker(Arena *arena, const char *text, const char *marker) {
    return marker ? str_format(arena, "%s ; %s", text, marker) : text;
}

bool condition_add(const Reading *reading, const ConfigNode *node, const char *marker, Err *err) {
    Reading there = reading_at(reading, node);
    return !marker || reading_add(&there, &reading->request->conditions,
                                  (RequestedPackage){.text = marker}, err);
}
