#include "builder/input/conda/conda_file.h"

#include "builder/input/common/spec.h"
#include "builder/input/pip/requirements.h"
#include "core/base/text.h"
#include "core/base/url.h"
#include "core/model/lock.h"
#include "core/os/dir.h"

/* Splits "name=version=build", as conda exports a package. */
static bool split_exported(Str line, Str *name, Str *version, Str *build) {
    *name = str_take_while(&line, is_name_char);
    bool has_version = str_eat(&line, "=");
    *version = str_take_until(&line, "=*<>,| ");
    *build = str_skip(line, 1);
    return name->len > 0 && has_version && version->len > 0 && str_starts(line, "=") &&
           build->len > 0 && !str_has(*build, "*") && !str_has(*build, " ");
}

static bool is_exported(Str line) {
    Str name, version, build;
    return split_exported(line, &name, &version, &build);
}

static void raise_form(Request *request, CondaForm form) {
    request->conda_form = MAX(request->conda_form, form);
    request->addresses.channels_from_conda_file = true;
}

static bool add_spec(const Reading *reading, Str text, Err *err) {
    Arena *arena = reading->arena;
    Str channel, rest, folder, name;
    text = str_trim(str_from(spec_to_ascii(arena, text)));
    if (str_cut(text, "::", &channel, &rest)) {
        bool is_address = str_has(channel, "://") && str_cut_last(channel, '/', &folder, &name);
        if (!is_address)
            name = channel = str_from(str_lower(arena, channel));
        name = str_take_until(&name, "/");
        text = rest;
        if (!str_is(name, "defaults") && !str_is(name, "pkgs")) {
            list_add_once(arena, &reading->request->addresses.channels, str_copy(arena, channel));
            text = str_from(str_format(arena, "%.*s::%.*s", STR_ARG(name), STR_ARG(rest)));
        }
    }
    const char *spec = str_lower(arena, text);
    return reading_add(reading, &reading->request->conda, (RequestedPackage){.text = spec}, err);
}

static const ConfigNode *get_any_case(const ConfigNode *map, const char *key) {
    for (size_t i = 0; map->kind == NODE_MAP && i < map->children.len; i++)
        if (str_is_any_case(str_from(map->children.items[i].key->text), key))
            return map->children.items[i].value;
    return NULL;
}

static bool read_pip_section(Reading *reading, const ConfigNode *section, Err *err) {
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
        reading->line = item->line;
        if (item->kind != NODE_TEXT && item->kind != NODE_NULL)
            return err_set(err, ERR_INPUT, "'pip' takes a list of plain values");
        if (!requirements_parse_line(reading, str_from(item->text), err))
            return false;
    }
    return true;
}

static bool read_dependencies(Reading *reading, const ConfigNode *list, Err *err) {
    size_t exported = 0;
    if (list->kind != NODE_LIST && list->kind != NODE_NULL) {
        err_set(err, ERR_INPUT, "'dependencies' takes a list");
        return err_hint(err, "start each package's line with a dash and a space");
    }
    for (size_t i = 0; i < config_length(list); i++) {
        const ConfigNode *item = config_at(list, i);
        reading->line = item->line;
        exported += is_exported(str_from(item->text));
        if (item->kind == NODE_TEXT
                ? !add_spec(reading, str_from(item->text), err)
                : item->kind != NODE_NULL &&
                      !read_pip_section(reading, get_any_case(item, "pip"), err))
            return false;
    }
    /* A few exact builds are somebody's choice. */
    raise_form(reading->request,
               2 * exported > config_length(list) ? CONDA_EXPORT : CONDA_ENVIRONMENT);
    return true;
}

static bool read_key(Reading *reading, ConfigItem item, Err *err) {
    static const char *const keys[] = {"dependencies", "name", "channels", "prefix", "variables"};
    Request *request = reading->request;
    const char *key = str_lower(reading->arena, str_from(item.key->text));
    reading->line = item.key->line;
    if (text_equal(key, "dependencies"))
        return read_dependencies(reading, item.value, err);
    if (text_equal(key, "name")) {
        if (!request->name && !reading->parent->path && lock_name_valid(item.value->text))
            request->name = item.value->text;
    } else if (text_equal(key, "prefix")) {
        raise_form(request, CONDA_EXPORT);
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

bool conda_environment_parse(Reading *reading, const ConfigNode *root, Err *err) {
    TextList channels = config_texts(reading->arena, get_any_case(root, "channels"));
    for (size_t i = 0; i < channels.len; i++) {
        const char *channel = channels.items[i];
        if (!strchr(channel, '/'))
            channel = str_lower(reading->arena, str_from(channel));
        list_add_once(reading->arena, &reading->request->addresses.channels,
                      channel[0] == '.' ? reading_path(reading, channel) : channel);
    }
    for (size_t i = 0; i < root->children.len; i++)
        if (!read_key(reading, root->children.items[i], err))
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

static bool add_explicit(const Reading *reading, Str line, Err *err) {
    Arena *arena = reading->arena;
    Str address, hash, name, version, build, channel, dropped;
    if (str_has(line, "://") && !url_check_names_file(str_copy(arena, line), err))
        return false;
    str_cut(line, "#", &address, &hash);
    RequestedPackage requested = {.address = str_copy(arena, address)};
    const char *file = url_file_name(arena, requested.address);
    Str stem = str_from(file);
    if (!(str_eat_end(&stem, ".conda") || str_eat_end(&stem, ".tar.bz2")) ||
        !str_cut_last(stem, '-', &stem, &build) || !str_cut_last(stem, '-', &name, &version)) {
        err_set(err, ERR_INPUT, "'%s' is not the file of a conda package", file);
        return err_hint(err,
                        "after @EXPLICIT, each line is the address of a .conda or .tar.bz2 file");
    }
    hash = str_from(str_lower(arena, hash));
    if (!str_eat(&hash, "sha256:"))
        str_eat(&hash, "md5:");
    if (!str_all(hash, is_hex_digit) || (hash.len > 0 && hash.len != 32 && hash.len != 64))
        return err_set(err, ERR_INPUT, "what follows '#' is neither an MD5 nor a SHA-256");
    if (hash.len > 0)
        list_add(arena, &requested.hashes, hash.ptr);
    if (!str_has(address, "://"))
        requested.address =
            url_from_path(arena, os_absolute_path(arena, reading_path(reading, requested.address)));
    str_cut_last(str_from(requested.address), '/', &channel, &dropped);
    str_cut_last(channel, '/', &channel, &dropped);
    list_add_once(arena, &reading->request->addresses.listed_channels, str_copy(arena, channel));
    requested.text =
        str_format(arena, "%.*s=%.*s=%.*s", STR_ARG(name), STR_ARG(version), STR_ARG(build));
    return reading_add(reading, &reading->request->conda, requested, err);
}

/* `conda list --export` gives what pip installed the build "pypi_0". */
static bool add_exported(const Reading *reading, Str line, Err *err) {
    Str name, version, build;
    if (!split_exported(line, &name, &version, &build) || !str_is_any_case(build, "pypi_0"))
        return add_spec(reading, line, err);
    const char *text = str_format(reading->arena, "%.*s==%.*s", STR_ARG(name), STR_ARG(version));
    return requirement_add(reading, str_from(text), &(TextList){0}, err);
}

bool conda_list_parse(Reading *reading, Str text, Err *err) {
    bool is_explicit = false;
    text = text_plain_spaces(reading->arena, text);
    for (Str line; next_entry(&text, &reading->line, &line);) {
        if (str_is_any_case(line, "@EXPLICIT"))
            is_explicit = true;
        else if (!(is_explicit ? add_explicit : add_exported)(reading, line, err))
            return reading_fail(reading, err);
    }
    raise_form(reading->request, is_explicit ? CONDA_EXPLICIT : CONDA_EXPORT);
    return true;
}
