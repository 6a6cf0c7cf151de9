/* A Pipfile and its lock, as `pipenv sync` installs them. */
#include "builder/config/conda_config.h"
#include "builder/input/common/parts.h"
#include "builder/input/pip/locked.h"
#include "builder/input/pip/requirements.h"
#include "builder/input/project/covers.h"
#include "core/base/dotted.h"
#include "core/base/url.h"
#include "core/model/python_text.h"
#include "core/os/process.h"

#define PIPENV_LOCK_COMMAND "pipenv lock"

/* The first source is that of every package which names none. NULL if there is no such source. */
static const char *index_named(const Reading *reading, const ConfigNode *sources,
                               const char *name) {
    for (size_t i = 0; i < config_length(sources); i++) {
        const ConfigNode *source = config_at(sources, i);
        Reading there = reading_at(reading, source);
        const char *url = conda_expand_variables(reading->arena, config_get_text(source, "url"));
        UrlParts parts;
        if (!url || (name && !text_equal(config_get_text(source, "name"), name)))
            continue;
        if (text_equal(config_get_text(source, "name"), "pypi") && os_env("PIPENV_PYPI_MIRROR"))
            url = os_env("PIPENV_PYPI_MIRROR");
        if (config_is_false(source, "verify_ssl") && url_split(url, &parts))
            list_add_once(reading->arena, &reading->request->addresses.trusted_hosts,
                          str_copy(reading->arena, parts.host_port));
        return reading_name_index(&there, url);
    }
    return NULL;
}

static const char *marker_of(Arena *arena, const ConfigNode *entry) {
    TextList variables = LIST_OF("os_name", "sys_platform", "platform_machine", "platform_system",
                                 "platform_python_implementation", "implementation_name",
                                 "python_version", "python_full_version");
    const char *marker = config_get_text(entry, "markers");
    for (size_t i = 0; i < variables.len; i++)
        if (config_get_text(entry, variables.items[i]))
            marker = marker_and(arena, marker,
                                str_format(arena, "%s %s", variables.items[i],
                                           config_get_text(entry, variables.items[i])));
    return marker;
}

/* The two files have the same keys. */
static bool read_place(const Reading *reading, const ConfigNode *sources, ConfigItem item,
                       LockedProject *out, Err *err) {
    const char *index = config_get_text(item.value, "index");
    *out = (LockedProject){.name = project_name(reading->arena, str_from(item.key->text)),
                           .node = item.key,
                           .index = index_named(reading, sources, index)};
    if (index && !out->index) {
        err_set(err, ERR_INPUT, "the index of %s is '%s', and no source has that name", out->name,
                index);
        return err_hint(err, "add it to the Pipfile as a [[source]]");
    }
    return locked_set_from_table(reading, out, item.value, err);
}

static bool add_locked(const Reading *reading, const ConfigNode *sources, ConfigItem item,
                       Err *err) {
    TextList hashes = config_texts(reading->arena, config_get(item.value, "hashes"));
    Str version = str_from(config_get_text(item.value, "version"));
    LockedProject project;
    if (!read_place(reading, sources, item, &project, err))
        return false;
    project.version = str_eat(&version, "==") ? version.ptr : NULL;
    for (size_t i = 0; i < hashes.len; i++)
        if (!locked_add_hash(reading->arena, &project, hashes.items[i], err))
            return false;
    bool is_own = text_equal(project.address, reading_absolute_path(reading, "."));
    return (is_own && reading->request->parts.omits_project) ||
           locked_add(reading, &project, marker_of(reading->arena, item.value), err);
}

static bool add_wanted(const Reading *reading, const ConfigNode *sources, ConfigItem item,
                       Err *err) {
    Arena *arena = reading->arena;
    Reading there = reading_at(reading, item.key);
    TextList extras = config_texts(arena, config_get(item.value, "extras"));
    const char *version =
        item.value->text ? item.value->text : config_get_text(item.value, "version");
    const char *marker = marker_of(arena, item.value);
    LockedProject place;
    if (!read_place(reading, sources, item, &place, err))
        return false;
    if (!config_get(item.value, "index"))
        place.index = NULL;
    const char *text = str_format(arena, "%s[%s]%s", place.name, list_join(arena, &extras, ","),
                                  text_equal(version, "*") ? "" : str_from(version).ptr);
    return requirement_add(
               &there,
               str_from(with_marker(arena, str_replace(arena, str_from(text), "[]", ""), marker)),
               &(TextList){0}, err) &&
           locked_add_source(reading, &place, marker, err);
}

/* Each other table of packages is a group. `names` are those of the main one and of "dev". */
static bool add_groups(const Document *file, const ConfigNode *sources, const char *const names[2],
                       bool (*add)(const Reading *, const ConfigNode *, ConfigItem, Err *),
                       Err *err) {
    const Reading *reading = &file->reading;
    Arena *arena = reading->arena;
    TextList keys = parts_keys(arena, file->root), offered = {0},
             groups = parts_take_groups(reading);
    TextList others = LIST_OF("-meta", "source", "requires", "scripts", "pipenv", names[0]);
    for (size_t i = 0; i < keys.len; i++) {
        const ConfigNode *table = file->root->children.items[i].value;
        const char *group = text_equal(keys.items[i], names[1]) ? "dev" : keys.items[i];
        if (!list_has(&others, group))
            list_add(arena, &offered, group);
        if (!text_equal(group, names[0]) && (list_has(&others, group) || !list_has(&groups, group)))
            continue;
        for (size_t k = 0; k < config_key_count(table); k++)
            if (!add(reading, sources, table->children.items[k], err))
                return reading_fail_at(reading, table->children.items[k].key, err);
    }
    return parts_check_offered(reading, "group", &groups, &offered, err) &&
           parts_check_offered(reading, "extra", &reading->extras, &(TextList){0}, err);
}

static void read_python(const Reading *reading, const ConfigNode *needs) {
    const char *full = config_get_text(needs, "python_full_version"),
               *version = full ? full : config_get_text(needs, "python_version");
    if (version && dotted_valid(version) && dotted_parts(version) >= 2)
        reading->request->project_python = dotted_series(reading->arena, version);
}

static bool read_pipfile(const Document *file, Err *err) {
    const ConfigNode *sources = config_get(file->root, "source");
    Request *request = file->reading.request;
    const char *first = index_named(&file->reading, sources, NULL);
    request->addresses.index_url = first ? first : request->addresses.index_url;
    request->policy.prereleases |=
        config_is_true(config_get(file->root, "pipenv"), "allow_prereleases");
    read_python(&file->reading, config_get(file->root, "requires"));
    return add_groups(file, sources, (const char *const[]){"packages", "dev-packages"}, add_wanted,
                      err);
}

bool pipenv_read(const ProjectFiles *files, Err *err) {
    const Document *lock = files->lock;
    if (!lock)
        return read_pipfile(files->manifest, err);
    const ConfigNode *meta = config_get(lock->root, "_meta"),
                     *format = config_get(meta, "pipfile-spec");
    if (!text_equal(config_text(format), "6"))
        return fail_lock_format(lock, format, "6", PIPENV_LOCK_COMMAND, err);
    read_python(&lock->reading, config_get(meta, "requires"));
    if (!add_groups(lock, config_get(meta, "sources"), (const char *const[]){"default", "develop"},
                    add_locked, err))
        return false;
    if (!files->manifest)
        return true;
    Document trial = document_on_trial(files->manifest);
    TextList own = {0};
    for (size_t i = 0;
         !files->takes_project && i < config_key_count(config_get(lock->root, "default")); i++)
        if (config_get(config_get(lock->root, "default")->children.items[i].value, "path"))
            list_add(lock->reading.arena, &own,
                     config_get(lock->root, "default")->children.items[i].key->text);
    return read_pipfile(&trial, err) &&
           lock_check_covers(lock, &trial, ALL_PLATFORMS, &own, PIPENV_LOCK_COMMAND, err);
}
