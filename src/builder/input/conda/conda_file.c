#include "builder/input/conda/conda_file.h"

#include "builder/input/common/variables.h"
#include "builder/input/conda/conda_spec.h"
#include "builder/input/conda/selector.h"
#include "builder/input/pip/requirements.h"
#include "core/base/text.h"
#include "core/model/lock.h"

/* Splits "name=version=build", as conda exports a package. */
static bool split_exported(Str line, Str *name, Str *version, Str *build) {
    *name = str_take_while(&line, is_name_char);
    bool has_version = str_eat(&line, "=");
    *version = str_take_until(&line, "=*<>,| ");
    *build = str_skip(line, 1);
    return name->len > 0 && !is_one_of(name->ptr[0], "-.") && has_version && version->len > 0 &&
           str_starts(line, "=") && build->len > 0 && !str_has(*build, "*") &&
           !str_has(*build, " ");
}

static bool is_exported(Str line) {
    Str name, version, build;
    return split_exported(line, &name, &version, &build);
}

static const ConfigNode *get_any_case(const ConfigNode *map, const char *key) {
    for (size_t i = 0; map->kind == NODE_MAP && i < map->children.len; i++)
        if (str_is_any_case(str_from(map->children.items[i].key->text), key))
            return map->children.items[i].value;
    return NULL;
}

typedef VEC(Str) Lines;

/* Moves to the line of `node`, and follows its selector. */
static bool move_to(Reading *reading, const Lines *lines, const ConfigNode *node, PlatformSet outer,
                    Err *err) {
    PlatformSet own = 0;
    reading->line = node->line;
    if (node->line > 0 && node->line <= lines->len &&
        !selector_of_line(lines->items[node->line - 1], &own, err))
        return false;
    reading->skipped_on = outer | own;
    return true;
}

static bool read_pip_section(Reading *reading, const Lines *lines, const ConfigNode *section,
                             Err *err) {
    PlatformSet outer = reading->skipped_on;
    if (!section || section->kind == NODE_MAP) {
        err_set(err, ERR_INPUT,
                "a dependency is a package such as numpy=1.19, or 'pip:' and a list");
        return err_hint(err,
                        "write '=' before a version, and indent pip's packages under '- pip:'");
    }
    if (section->text)
        return requirements_parse_line(reading, str_from(section->text), err);
    for (size_t i = 0; i < config_length(section); i++) {
        const ConfigNode *item = config_at(section, i);
        if (!move_to(reading, lines, item, outer, err))
            return false;
        if (item->kind != NODE_TEXT && item->kind != NODE_NULL)
            return err_set(err, ERR_INPUT, "'pip' takes a list of plain values");
        if (!requirements_parse_line(reading, str_from(item->text), err))
            return false;
    }
    return true;
}

static bool read_dependency(Reading *reading, const Lines *lines, const ConfigNode *item,
                            Err *err) {
    Str key = str_from(config_key_count(item) == 1 ? item->children.items[0].key->text : NULL);
    PlatformSet skipped_on = 0;
    if (str_eat(&key, "sel(") && str_eat_end(&key, ")")) {
        if (!selector_parse(key, &skipped_on, err))
            return false;
        reading->skipped_on |= skipped_on;
        item = item->children.items[0].value;
    }
    if (item->kind == NODE_TEXT)
        return conda_spec_add(reading, &reading->request->conda, str_from(item->text), err);
    if (config_key_count(item) > 1) {
        err_set(err, ERR_INPUT, "this dependency has more than one key");
        return err_hint(err, "start each package's line with a dash and a space");
    }
    return item->kind == NODE_NULL ||
           read_pip_section(reading, lines, get_any_case(item, "pip"), err);
}

static bool read_dependencies(Reading *reading, const Lines *lines, const ConfigNode *list,
                              Err *err) {
    PlatformSet outer = reading->skipped_on;
    size_t exported = 0;
    if (list->kind != NODE_LIST && list->kind != NODE_NULL) {
        err_set(err, ERR_INPUT, "'dependencies' takes a list");
        return err_hint(err, "start each package's line with a dash and a space");
    }
    for (size_t i = 0; i < config_length(list); i++) {
        const ConfigNode *item = config_at(list, i);
        exported += is_exported(str_from(item->text));
        if (!move_to(reading, lines, item, outer, err) ||
            !read_dependency(reading, lines, item, err))
            return false;
    }
    reading->skipped_on = outer;
    /* A few exact builds are somebody's choice. */
    conda_raise_form(reading->request,
                     2 * exported > config_length(list) ? CONDA_EXPORT : CONDA_ENVIRONMENT);
    return true;
}

static bool read_key(Reading *reading, const Lines *lines, ConfigItem item, Err *err) {
    static const char *const keys[] = {"dependencies", "name", "channels", "prefix", "variables"};
    Request *request = reading->request;
    const char *key = str_lower(reading->arena, str_from(item.key->text));
    reading->line = item.key->line;
    if (text_equal(key, "dependencies"))
        return read_dependencies(reading, lines, item.value, err);
    if (text_equal(key, "variables"))
        return variables_add(reading, &request->env, item.value, err);
    if (text_equal(key, "name")) {
        if (!request->name && !(reading->parent && reading->parent->path) &&
            lock_name_valid(item.value->text))
            request->name = item.value->text;
    } else if (text_equal(key, "prefix")) {
        conda_raise_form(request, CONDA_EXPORT);
    } else if (!text_equal(key, "channels")) {
        const char *near = text_suggest(str_from(key), keys, COUNT(keys));
        if (text_equal(key, "pip") || (near && !text_equal(near, key))) {
            err_set(err, ERR_INPUT, "an environment file has no key '%s'", item.key->text);
            return near ? err_hint(err, "did you mean '%s'?", near)
                        : err_hint(err, "pip's packages go under 'dependencies', after '- pip:'");
        }
        reading_warn(reading, "'%s' is ignored", item.key->text);
    }
    return true;
}

bool conda_environment_read(const Document *file, Err *err) {
    Reading place = file->reading, *reading = &place;
    const ConfigNode *root = file->root;
    TextList channels = config_texts(reading->arena, get_any_case(root, "channels"));
    Lines lines = {0};
    for (Str rest = text_plain_spaces(reading->arena, file->text), line;
         str_next(&rest, '\n', &line);)
        VEC_PUSH(reading->arena, &lines, line);
    for (size_t i = 0; i < channels.len; i++)
        conda_channel_add(reading, channels.items[i]);
    for (size_t i = 0; i < config_key_count(root); i++)
        if (!read_key(reading, &lines, root->children.items[i], err))
            return reading_fail(reading, err);
    return true;
}

/* Moves on to the next line that is not empty or a comment. */
static bool next_entry(Str *rest, size_t *number, Str *line) {
    for (Str after; str_next(rest, '\n', line);) {
        ++*number;
        str_cut(*line, " #", line, &after);
        *line = str_trim(*line);
        if (line->len > 0 && line->ptr[0] != '#')
            return true;
    }
    return false;
}

bool conda_list_recognise(Str text) {
    Str first;
    size_t number = 0;
    return next_entry(&text, &number, &first) &&
           (str_is_any_case(first, "@EXPLICIT") || is_exported(first));
}

/* `conda list --export` gives what pip installed the build "pypi_0". */
static bool add_exported(const Reading *reading, Str line, Err *err) {
    Str name, version, build;
    if (!split_exported(line, &name, &version, &build) || !str_is_any_case(build, "pypi_0"))
        return conda_spec_add(reading, &reading->request->conda, line, err);
    const char *text = str_format(reading->arena, "%.*s==%.*s", STR_ARG(name), STR_ARG(version));
    return requirement_add(reading, str_from(text), &(TextList){0}, err);
}

bool conda_list_parse(Reading *reading, Str text, Err *err) {
    bool is_explicit = false;
    text = text_plain_spaces(reading->arena, text);
    for (Str line; next_entry(&text, &reading->line, &line);) {
        if (str_is_any_case(line, "@EXPLICIT"))
            is_explicit = true;
        else if (!(is_explicit ? conda_explicit_add : add_exported)(reading, line, err))
            return reading_fail(reading, err);
    }
    conda_raise_form(reading->request, is_explicit ? CONDA_EXPLICIT : CONDA_EXPORT);
    return true;
}
