#include "builder/input/file_kinds.h"

#include "builder/input/conda/conda_file.h"
#include "builder/input/pip/pylock.h"
#include "builder/input/pip/requirements.h"
#include "builder/input/recipe.h"
#include "core/base/text.h"

static Str first_statement(Str text) {
    for (Str line; str_next(&text, '\n', &line);)
        if (str_trim(line).len > 0 && !str_starts(str_trim(line), "#"))
            return str_trim(line);
    return STR("");
}

static bool starts_as_yaml(Str line) {
    Str rest = line;
    str_take_while(&rest, is_name_char);
    return str_is(rest, ":") || str_starts(rest, ": ") || str_starts(line, "{") ||
           str_is(line, "---");
}

/* `conda env export >` in Windows' cmd saves a Chinese folder's name in GBK. It is not needed. */
static Str without_unreadable_names(Arena *arena, Str text) {
    AUTO(buf_free) Buf out = {0};
    for (Str line, value; str_next(&text, '\n', &line);) {
        bool is_dropped =
            !utf8_valid(line) && (str_starts(line, "prefix:") || str_starts(line, "name:"));
        if (is_dropped)
            str_cut(line, " ", &line, &value);
        buf_add(&out, line);
        buf_add_char(&out, '\n');
    }
    return (Str){str_copy(arena, buf_str(&out)), out.len};
}

static bool parse_yaml(Reading *reading, Str text, Err *err) {
    const ConfigNode *root = NULL;
    if (str_has(text, "\ndependencies:"))
        text = without_unreadable_names(reading->arena, text);
    if (!config_from_yaml(reading->arena, text, &root, err))
        return reading_fail(reading, err);
    if (root->kind != NODE_MAP) {
        err_set(err, ERR_INPUT, "%s is %s", reading->label,
                root->kind == NODE_NULL ? "empty" : "neither a recipe nor a lock");
        return err_hint(err, "a recipe has lines such as 'stack: tf-gpu 2.0' and 'pip: [pandas]', "
                             "each with an ASCII colon and a space; name a list for pip *.txt");
    }
    for (size_t i = 0; i < root->children.len; i++)
        if (str_is_any_case(str_from(root->children.items[i].key->text), "dependencies"))
            return conda_environment_parse(reading, root, err);
    return recipe_parse(reading, root, err);
}

bool file_parse(Reading *reading, Str text, Err *err) {
    Str name = str_from(str_lower(reading->arena, str_from(reading->path)));
    Str first = first_statement(text);
    if (conda_list_recognise(text))
        return conda_list_parse(reading, text, err);
    if (str_ends(name, ".toml") || str_starts(first, "lock-version"))
        return pylock_parse(reading, text, err);
    if (str_ends(name, ".yaml") || str_ends(name, ".yml") || str_ends(name, ".json") ||
        starts_as_yaml(first))
        return parse_yaml(reading, text, err);
    return requirements_parse(reading, text, err);
}

bool file_include(const Reading *from, const char *path, Err *err) {
    Reading inner;
    Str text;
    return reading_open(from, path, &inner, &text, err) && file_parse(&inner, text, err);
}
