#include "builder/input/file_kinds.h"

#include "builder/input/common/parts.h"
#include "builder/input/conda/conda_file.h"
#include "builder/input/pip/pylock.h"
#include "builder/input/pip/requirements.h"
#include "builder/input/project/project.h"
#include "builder/input/recipe.h"
#include "core/base/text.h"
#include "core/os/file.h"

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
    Document file;
    if (str_has(text, "\ndependencies:"))
        text = without_unreadable_names(reading->arena, text);
    if (str_starts(str_trim_start(text), "{")) /* JSON is YAML too, but for its tabs */
        text = str_from(str_replace(reading->arena, text, "\t", " "));
    if (!document_parse(reading, text, true, &file, err))
        return false;
    const ConfigNode *root = file.root;
    if (root->kind != NODE_MAP) {
        err_set(err, ERR_INPUT,
                root->kind == NODE_NULL ? N_("%s is empty")
                                        : N_("%s is neither a recipe nor a lock"),
                reading->label);
        return err_hint(
            err, "a recipe has lines such as 'stack: tf-gpu 2.0' and 'pip: [pandas]', each with an "
                 "ASCII colon and a space; the name of a requirements file must end in .txt");
    }
    if (config_get(root, "_meta"))
        return project_read_lock(&file, TOOL_PIPENV, err);
    if (config_get(root, "version") && config_get(root, "environments"))
        return project_read_lock(&file, TOOL_PIXI, err);
    if (config_get(root, "metadata") && config_get(root, "package"))
        return project_read_lock(&file, TOOL_CONDA_LOCK, err);
    for (size_t i = 0; i < root->children.len; i++)
        if (str_is_any_case(str_from(root->children.items[i].key->text), "dependencies"))
            return conda_environment_read(&file, err) &&
                   parts_check_offered(reading, "extra", &reading->extras, &(TextList){0}, err);
    reading->is_recipe = true;
    return recipe_parse(reading, root, err) &&
           parts_check_offered(reading, "extra", &reading->extras, &(TextList){0}, err);
}

static bool parse_toml(const Reading *reading, Str text, Err *err) {
    Document file;
    if (!document_parse(reading, text, false, &file, err))
        return false;
    const ConfigNode *root = file.root, *metadata = config_get(root, "metadata");
    if (config_get(root, "lock-version"))
        return pylock_read(&file, err);
    if (config_get(metadata, "lock_version"))
        return project_fail_pdm(&file.reading, err);
    if (config_get(metadata, "content-hash"))
        return project_read_lock(&file, TOOL_POETRY, err);
    if (config_get_text(root, "version") && config_get(root, "package"))
        return project_read_lock(&file, TOOL_UV, err);
    return project_read_file(&file, err);
}

/* No line of requirements starts with a table, or gives a key a value with one "=". */
static bool starts_as_toml(Str line) {
    Str key = str_take_while(&line, is_name_char);
    line = str_trim_start(line);
    if (key.len == 0)
        return str_starts(line, "[");
    return (str_is(key, "version") || str_is(key, "lock-version")) && str_starts(line, "=") &&
           !str_starts(line, "==");
}

static bool parse_any(Reading *reading, Str text, Err *err) {
    Str name = str_from(str_lower(reading->arena, str_from(reading->path)));
    Str first = first_statement(text_plain_spaces(reading->arena, text));
    if (str_ends(name, ".toml") ||
        (starts_as_toml(first) && !str_ends(name, ".yaml") && !str_ends(name, ".yml")))
        return parse_toml(reading, text, err);
    bool is_list = conda_list_recognise(text);
    if (!is_list && (str_ends(name, ".yaml") || str_ends(name, ".yml") || str_ends(name, ".json") ||
                     starts_as_yaml(first)))
        return parse_yaml(reading, text, err);
    return parts_check_offered(reading, "extra", &reading->extras, &(TextList){0}, err) &&
           (is_list ? conda_list_parse : requirements_parse)(reading, text, err);
}

static size_t count_what_is_said(const Request *request) {
    const Addresses *addresses = &request->addresses;
    return request->pip.len + request->conda.len + request->constraints.len +
           addresses->origin_by_index.len + addresses->find_links.len + addresses->no_index;
}

bool file_parse(Reading *reading, Str text, Err *err) {
    size_t before = count_what_is_said(reading->request);
    if (!parse_any(reading, text, err))
        return false;
    bool is_of_limits = reading->requirements != &reading->request->pip;
    if (is_of_limits || reading->is_recipe || count_what_is_said(reading->request) > before)
        return true;
    err_set(err, ERR_INPUT, "%s asks for no package", reading->label);
    return err_hint(err, "if a command wrote this file, that command probably failed; run it "
                         "again. Otherwise leave the file out");
}

bool file_include(const Reading *from, const char *path, Err *err) {
    Reading inner = *from;
    TextList extras = {0};
    Str text;
    path = parts_split_extras(from->arena, path, &extras);
    inner.extras = extras;
    if (os_stat(reading_path(from, path)).kind == OS_DIRECTORY)
        return project_read_folder(&inner, reading_absolute_path(from, path), err);
    if (!reading_open(from, path, &inner, &text, err))
        return false;
    inner.extras = extras;
    return file_parse(&inner, text, err);
}
