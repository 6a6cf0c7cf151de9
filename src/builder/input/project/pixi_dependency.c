#include "builder/input/common/parts.h"
#include "builder/input/conda/conda_spec.h"
#include "builder/input/pip/locked.h"
#include "builder/input/pip/requirements.h"
#include "builder/input/project/pixi.h"
#include "core/model/python_text.h"

static bool fail_key(const Reading *reading, const ConfigNode *key, Err *err) {
    return fail_setting(reading, key,
                        msg_format(reading->arena, "the dependency's key '%s'", key->text),
                        PIXI_LOCK_COMMAND, err);
}

/* A table's keys are those of a spec's brackets. */
static bool spec_of_table(const Reading *reading, const char *name, const ConfigNode *table,
                          const char **out, Err *err) {
    static const char *const keys[][2] = {
        {"version", "version"}, {"build", "build"},   {"build-number", "build_number"},
        {"channel", "channel"}, {"subdir", "subdir"}, {"file-name", "fn"},
        {"md5", "md5"},         {"sha256", "sha256"}, {"license", "license"}};
    Arena *arena = reading->arena;
    const char *url = config_get_text(table, "url"),
               *hash = config_get_text(table, config_get(table, "sha256") ? "sha256" : "md5");
    TextList pairs = {0};
    for (size_t i = 0; !url && i < config_key_count(table); i++) {
        ConfigItem item = table->children.items[i];
        size_t known = 0;
        while (known < COUNT(keys) && !text_equal(keys[known][0], item.key->text))
            known++;
        if (known == COUNT(keys) || !item.value->text || strchr(item.value->text, '\''))
            return fail_key(reading, item.key, err);
        list_add(arena, &pairs, str_format(arena, "%s='%s'", keys[known][1], item.value->text));
    }
    *out = url ? str_format(arena, "%s#%s", url, hash ? hash : "")
               : str_format(arena, "%s[%s]", name, list_join(arena, &pairs, ","));
    return true;
}

bool pixi_conda_add(const Reading *reading, const ConfigNode *table, RequestedPackages *into,
                    Err *err) {
    for (size_t i = 0; i < config_key_count(table); i++) {
        ConfigItem item = table->children.items[i];
        Reading there = reading_at(reading, item.key);
        const char *spec =
            str_format(reading->arena, "%s %s", item.key->text, str_from(item.value->text).ptr);
        if (!item.value->text && !spec_of_table(reading, item.key->text, item.value, &spec, err))
            return false;
        if (!conda_spec_add(&there, into, str_from(spec), err))
            return reading_fail(&there, err);
    }
    return true;
}

static bool add_project(const Reading *reading, ConfigItem item, RequestedPackages *into,
                        Err *err) {
    Arena *arena = reading->arena;
    const ConfigNode *entry = item.value;
    const char *version = entry->text ? entry->text : config_get_text(entry, "version"),
               *index = config_get_text(entry, "index");
    const char *marker = config_get_text(entry, "env-markers");
    TextList extras = config_texts(arena, config_get(entry, "extras"));
    Reading there = reading_at(reading, item.key);
    LockedProject place = {
        .name = project_name(arena, str_from(item.key->text)),
        .node = item.key,
        .index =
            index ? reading_name_index(&there, index_with_login(&there, index, "", NULL)) : NULL};
    if (!locked_set_from_table(reading, &place, entry, err))
        return false;
    if (reading->request->parts.omits_project &&
        text_equal(place.address, reading_absolute_path(reading, ".")))
        return true;
    const char *text =
        str_format(arena, "%s%s%s", place.name,
                   extras.len > 0 ? str_format(arena, "[%s]", list_join(arena, &extras, ",")) : "",
                   text_equal(version, "*") ? "" : str_from(version).ptr);
    there.requirements = into;
    return requirement_add(&there, str_from(with_marker(arena, text, marker)), &(TextList){0},
                           err) &&
           locked_add_source(reading, &place, marker, err);
}

bool pixi_pip_add(const Reading *reading, const ConfigNode *table, RequestedPackages *into,
                  Err *err) {
    TextList known = LIST_OF("version", "extras", "index", "env-markers", "git", "rev", "tag",
                             "branch", "subdirectory", "url", "path", "editable");
    for (size_t i = 0; i < config_key_count(table); i++) {
        ConfigItem item = table->children.items[i];
        for (size_t k = 0; k < config_key_count(item.value); k++)
            if (!list_has(&known, item.value->children.items[k].key->text))
                return fail_key(reading, item.value->children.items[k].key, err);
        if (!add_project(reading, item, into, err))
            return reading_fail_at(reading, item.key, err);
    }
    return true;
}
