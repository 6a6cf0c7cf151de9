/* [tool.uv.sources]. */
#include "builder/input/common/parts.h"
#include "builder/input/project/lock_graph.h"
#include "builder/input/project/uv.h"

static bool check_keys(const Reading *reading, const ConfigNode *table, Err *err) {
    TextList known =
        LIST_OF("git", "rev", "tag", "branch", "subdirectory", "url", "path", "editable", "package",
                "index", "workspace", "marker", "extra", "group");
    for (size_t i = 0; i < config_key_count(table); i++) {
        const ConfigNode *key = table->children.items[i].key;
        if (!list_has(&known, key->text))
            return fail_setting(reading, key,
                                msg_format(reading->arena, "the source's key '%s'", key->text),
                                UV_LOCK_COMMAND, err);
    }
    return true;
}

static bool find_place(const UvWorkspace *workspace, const Document *project, const Document *owner,
                       const ConfigNode *table, LockedProject *place, Err *err) {
    const char *index = config_get_text(table, "index");
    const Document *member =
        config_is_true(table, "workspace") ? uv_workspace_member(workspace, place->name) : NULL;
    if (!locked_set_from_table(&owner->reading, place, table, err))
        return false;
    place->address = member ? member->folder : place->address;
    place->index = index ? uv_index_named(project, index) : NULL;
    place->index = index && !place->index ? uv_index_named(workspace->root, index) : place->index;
    if (place->address || place->index)
        return true;
    if (index)
        err_set(err, ERR_INPUT,
                "the source of %s is the index '%s', and no [[tool.uv.index]] has that name",
                place->name, index);
    else if (config_is_true(table, "workspace"))
        err_set(err, ERR_INPUT, "the source of %s is the workspace, which has no such member",
                place->name);
    else
        err_set(err, ERR_INPUT, "the source of %s has no path, url, git, index or workspace",
                place->name);
    return err_hint(err, "correct [tool.uv.sources]; `uv lock` checks it too");
}

static bool read_source(const UvWorkspace *workspace, const Document *project,
                        const Document *owner, const char *name, const ConfigNode *table,
                        UvSources *out, Err *err) {
    Arena *arena = owner->reading.arena;
    const char *extra = config_get_text(table, "extra"), *group = config_get_text(table, "group");
    UvSource source = {.place = {.name = name, .node = table},
                       .reading = &owner->reading,
                       .marker = config_get_text(table, "marker"),
                       .extra = extra ? project_name(arena, str_from(extra)) : NULL,
                       .group = group ? project_name(arena, str_from(group)) : NULL,
                       .is_virtual = config_is_false(table, "package")};
    if (!find_place(workspace, project, owner, table, &source.place, err))
        return reading_fail_at(&owner->reading, table, err);
    VEC_PUSH(arena, out, source);
    return lock_check_marker(&owner->reading, table, source.marker, err);
}

static const ConfigNode *sources_table(const Document *project) {
    const ConfigNode *settings = config_find(project->root, "tool.uv");
    return config_is_true(settings, "no-sources") ? NULL : config_get(settings, "sources");
}

bool uv_sources_of(const UvWorkspace *workspace, const Document *project, const char *name,
                   UvSources *out, Err *err) {
    const Document *owner = parts_get(sources_table(project), name) ? project : workspace->root;
    const ConfigNode *entry = parts_get(sources_table(owner), name);
    const Document *member = uv_workspace_member(workspace, name);
    *out = (UvSources){0};
    if (text_equal(name, pyproject_name(project)))
        return true;
    /* uv refuses a member that has no source. It never takes a namesake from an index. */
    if (!entry && member)
        VEC_PUSH(project->reading.arena, out,
                 (UvSource){.place = {.name = name, .address = member->folder},
                            .reading = &project->reading});
    if (entry && entry->kind != NODE_LIST)
        return read_source(workspace, project, owner, name, entry, out, err);
    for (size_t i = 0; i < config_length(entry); i++)
        if (!read_source(workspace, project, owner, name, config_at(entry, i), out, err))
            return false;
    return true;
}

static bool add_source(const UvWorkspace *workspace, const UvSource *source, Err *err) {
    const Document *member = uv_workspace_member(workspace, source->place.name);
    if (!check_keys(source->reading, source->place.node, err))
        return false;
    if (source->is_virtual ||
        (member && config_is_false(config_find(member->root, "tool.uv"), "package")))
        return fail_setting(
            source->reading, source->place.node,
            msg_format(source->reading->arena, "'package = false' for %s", source->place.name),
            UV_LOCK_COMMAND, err);
    return locked_add_source(source->reading, &source->place, source->marker, err);
}

bool uv_sources_add(const UvWorkspace *workspace, const Document *project,
                    const Declarations *declared, const TextList *extras, const TextList *groups,
                    Err *err) {
    Arena *arena = project->reading.arena;
    TextList names = {0};
    for (size_t i = 0; i < declared->len; i++)
        list_add_once(arena, &names, declared->items[i].requirement.name);
    if (!config_get(project->root, "project") || pyproject_is_dynamic(project, "dependencies") ||
        pyproject_is_dynamic(project, "optional-dependencies")) {
        TextList own = parts_keys(arena, sources_table(project)),
                 shared = parts_keys(arena, sources_table(workspace->root));
        list_add_all(arena, &names, &own);
        list_add_all(arena, &names, &shared);
    }
    for (size_t i = 0; i < names.len; i++) {
        UvSources sources;
        if (!uv_sources_of(workspace, project, names.items[i], &sources, err))
            return false;
        for (const UvSource *source = sources.items; source != VEC_END(&sources); source++)
            if ((!source->extra || list_has(extras, source->extra)) &&
                (!source->group || list_has(groups, source->group)) &&
                !add_source(workspace, source, err))
                return false;
    }
    return true;
}

bool uv_add_own_sources(const Document *project, const TextList *extras, Err *err) {
    UvWorkspace workspace;
    Declarations all = {0};
    if (!uv_workspace_find(project, &workspace, err))
        return false;
    if (!sources_table(project) && workspace.members.len <= 1 && workspace.root == project)
        return true;
    return pyproject_read_all(project, &all, err) &&
           uv_sources_add(&workspace, project, &all, extras, &(TextList){0}, err);
}
