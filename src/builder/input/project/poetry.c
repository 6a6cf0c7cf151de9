/* A project as `poetry install --only main` installs it. */
#include "builder/input/project/poetry.h"

#include "builder/input/common/parts.h"
#include "builder/input/pip/requirements.h"

static const ConfigNode *own_table(const Document *project, const char *key) {
    return config_get(config_find(project->root, "tool.poetry"), key);
}

static bool is_main_index(const char *name) { return str_is_any_case(str_from(name), "pypi"); }

/* NULL for the main index. */
static const char *address_of(const Document *project, const ConfigNode *source) {
    Reading there = reading_at(&project->reading, source);
    const char *url = config_get_text(source, "url");
    return url ? reading_name_index(&there, index_with_login(&there, url, "POETRY_HTTP_BASIC_",
                                                             config_get_text(source, "name")))
               : NULL;
}

/* Poetry takes the best release of all primary sources. One of those stands in for the main index,
 * unless that is listed too. */
static bool apply_sources(const Document *project, Err *err) {
    Arena *arena = project->reading.arena;
    Addresses *addresses = &project->reading.request->addresses;
    const ConfigNode *sources = own_table(project, "source");
    bool has_primary = false, lists_main = false;
    for (size_t i = 0; i < config_length(sources); i++) {
        const ConfigNode *source = config_at(sources, i);
        const char *priority = config_get_text(source, "priority"),
                   *address = address_of(project, source);
        bool is_secondary =
            text_equal(priority, "secondary") || config_is_true(source, "secondary");
        bool is_primary =
            !is_secondary && (!priority || list_has(&LIST_OF("primary", "default"), priority));
        if (!address &&
            !(is_main_index(config_get_text(source, "name")) && (is_primary || is_secondary)))
            return fail_setting(&project->reading, source,
                                N_("a source with no url that is not a primary PyPI"),
                                POETRY_LOCK_COMMAND, err);
        lists_main |= !address;
        has_primary |= address && is_primary;
        if (address)
            list_add_once(arena,
                          is_primary || is_secondary             ? &addresses->extra_index_urls
                          : text_equal(priority, "supplemental") ? &addresses->later_index_urls
                                                                 : &addresses->login_urls,
                          address);
    }
    if (has_primary && !lists_main)
        addresses->index_url = addresses->extra_index_urls.items[--addresses->extra_index_urls.len];
    if (config_length(sources) > 0)
        addresses->strategy = INDEXES_MERGED;
    return true;
}

static bool add_source(const Document *project, const PoetryDependency *dependency, Err *err) {
    const ConfigNode *sources = own_table(project, "source");
    LockedProject place = dependency->place;
    for (size_t i = 0; dependency->source && i < config_length(sources); i++)
        if (str_is_any_case(str_from(config_get_text(config_at(sources, i), "name")),
                            dependency->source))
            place.index = address_of(project, config_at(sources, i));
    if (dependency->source && !place.index && !is_main_index(dependency->source)) {
        err_set(err, ERR_INPUT,
                "the source of %s is '%s', and no [[tool.poetry.source]] has that name", place.name,
                dependency->source);
        err_hint(err, "add it with `poetry source add`");
        return reading_fail_at(&project->reading, place.node, err);
    }
    return locked_add_source(&project->reading, &place, dependency->marker, err);
}

bool poetry_add_own_sources(const Document *project, Err *err) {
    PoetryDependencies dependencies = {0};
    if (!poetry_dependencies_read(&project->reading, own_table(project, "dependencies"),
                                  &dependencies, err))
        return false;
    for (size_t i = 0; i < dependencies.len; i++)
        if (!add_source(project, &dependencies.items[i], err))
            return false;
    return true;
}

static bool add_dependency(const Document *project, const PoetryDependency *dependency,
                           RequestedPackages *into, Err *err) {
    Arena *arena = project->reading.arena;
    Reading there = reading_at(&project->reading, dependency->place.node);
    const char *name = dependency->place.name,
               *versions = poetry_versions_as_one(arena, &dependency->versions);
    if (!versions)
        return fail_setting(&there, dependency->place.node,
                            msg_format(arena, "the '||' in the version of %s", name),
                            POETRY_LOCK_COMMAND, err);
    if (dependency->allows_prereleases) /* to name one is to allow them */
        versions = str_format(arena, "%s%s>=0.dev0", versions, versions[0] ? "," : "");
    const char *extras = dependency->extras.len > 0
                             ? str_format(arena, "[%s]", list_join(arena, &dependency->extras, ","))
                             : "";
    there.requirements = into;
    return (requirement_add(
                &there,
                str_from(with_marker(arena, str_format(arena, "%s%s%s", name, extras, versions),
                                     dependency->marker)),
                &(TextList){0}, err) ||
            reading_fail(&there, err)) &&
           add_source(project, dependency, err);
}

typedef struct {
    TextList extras, groups;
    Declarations standard;       /* from [project] and [dependency-groups] */
    PoetryDependencies own;      /* from [tool.poetry] */
    PoetryDependencies enriched; /* those there that only add to the ones in [project] */
} PoetrySelection;

static bool is_in_an_extra(const Document *project, const TextList *extras, const char *name) {
    Arena *arena = project->reading.arena;
    for (size_t i = 0; i < extras->len; i++) {
        TextList names =
            config_texts(arena, parts_get(own_table(project, "extras"), extras->items[i]));
        for (size_t k = 0; k < names.len; k++)
            if (text_equal(project_name(arena, str_from(names.items[k])), name))
                return true;
    }
    return false;
}

static bool select_main(const Document *project, PoetrySelection *selection, Err *err) {
    Arena *arena = project->reading.arena;
    bool is_standard = config_find(project->root, "project.dependencies") != NULL;
    bool has_standard_extras = config_find(project->root, "project.optional-dependencies") != NULL;
    PoetryDependencies all = {0};
    if (!poetry_dependencies_read(&project->reading, own_table(project, "dependencies"), &all, err))
        return false;
    for (PoetryDependency *dependency = all.items; dependency != VEC_END(&all); dependency++) {
        dependency->marker =
            marker_with_parts(arena, dependency->marker, &selection->extras, &(TextList){0});
        if (is_standard || (has_standard_extras && dependency->is_optional))
            VEC_PUSH(arena, &selection->enriched, *dependency);
        else if (!dependency->is_optional ||
                 is_in_an_extra(project, &selection->extras, dependency->place.name))
            VEC_PUSH(arena, &selection->own, *dependency);
    }
    return true;
}

/* A group may include others, which the list of groups then gains. */
static bool select_groups(const Document *project, PoetrySelection *selection, Err *err) {
    const Reading *reading = &project->reading;
    TextList *groups = &selection->groups;
    for (size_t i = 0; i < groups->len; i++) {
        const ConfigNode *group = parts_get(own_table(project, "group"), groups->items[i]);
        TextList included = config_texts(reading->arena, config_get(group, "include-groups"));
        for (size_t k = 0; k < included.len; k++)
            parts_add_names(reading->arena, str_from(included.items[k]), groups);
        if (!poetry_dependencies_read(reading, config_get(group, "dependencies"), &selection->own,
                                      err))
            return false;
        if (text_equal(groups->items[i], "dev") &&
            !poetry_dependencies_read(reading, own_table(project, "dev-dependencies"),
                                      &selection->own, err))
            return false;
    }
    return true;
}

static bool select_all(const Document *project, PoetrySelection *selection, Err *err) {
    const Reading *reading = &project->reading;
    Arena *arena = reading->arena;
    TextList standard_extras = pyproject_extra_names(project),
             standard_groups = pyproject_group_names(project);
    TextList extras = parts_keys(arena, own_table(project, "extras")),
             groups = parts_keys(arena, own_table(project, "group"));
    list_add_all(arena, &extras, &standard_extras);
    list_add_all(arena, &groups, &standard_groups);
    list_add(arena, &groups, "main");
    if (own_table(project, "dev-dependencies"))
        list_add_once(arena, &groups, "dev");
    if (!parts_check_offered(reading, "extra", &selection->extras, &extras, err) ||
        !parts_check_offered(reading, "group", &selection->groups, &groups, err))
        return false;
    if (!select_main(project, selection, err) || !select_groups(project, selection, err))
        return false;
    extras = parts_among(arena, &selection->extras, &standard_extras);
    groups = parts_among(arena, &selection->groups, &standard_groups);
    return pyproject_select(project, &extras, &groups, &selection->standard, err);
}

static bool add_unlocked(const Document *project, const PoetrySelection *selection, Err *err) {
    const Reading *reading = &project->reading;
    const ConfigNode *python = config_get(own_table(project, "dependencies"), "python");
    const char *of_python = NULL;
    if (!poetry_python_marker(reading, python, &of_python, err) ||
        !condition_add(reading, python, of_python, err))
        return false;
    if (!pyproject_add_python(project, err) ||
        !declarations_add(project, &selection->standard, reading->requirements, err))
        return false;
    for (size_t i = 0; i < selection->own.len; i++)
        if (!add_dependency(project, &selection->own.items[i], reading->requirements, err))
            return false;
    for (size_t i = 0; i < selection->enriched.len; i++)
        if (!add_dependency(project, &selection->enriched.items[i], &reading->request->constraints,
                            err))
            return false;
    return true;
}

static bool add_locked(const Document *project, const Document *lock, PoetrySelection *selection,
                       Err *err) {
    Arena *arena = project->reading.arena;
    for (size_t i = 0; i < selection->standard.len; i++) {
        const Requirement *requirement = &selection->standard.items[i].requirement;
        PoetryDependency root = {.place.name = requirement->name,
                                 .extras = requirement->extras,
                                 .marker = requirement->marker};
        list_add(arena, &root.versions, requirement->specifier_text);
        VEC_PUSH(arena, &selection->own, root);
    }
    if (!poetry_lock_add(lock, &selection->own, &selection->extras, &selection->groups, err))
        return false;
    return poetry_hash_fits(project,
                            config_text(config_find(lock->root, "metadata.content-hash"))) ||
           fail_stale_lock(lock, POETRY_LOCK_COMMAND, err,
                           "the dependencies in %s have changed since it was made",
                           project->reading.label);
}

/* A lock says which index has each package, so only the logins of the project's are needed. */
static void note_logins(const Document *project) {
    const ConfigNode *sources = own_table(project, "source");
    for (size_t i = 0; i < config_length(sources); i++)
        if (address_of(project, config_at(sources, i)))
            list_add_once(project->reading.arena, &project->reading.request->addresses.login_urls,
                          address_of(project, config_at(sources, i)));
}

bool poetry_read(const ProjectFiles *files, Err *err) {
    const Document *project = files->manifest;
    const Reading *reading = project ? &project->reading : &files->lock->reading;
    PoetrySelection selection = {.extras = parts_take_extras(reading),
                                 .groups = parts_take_groups(reading)};
    if (!project) {
        reading_warn(
            reading,
            "its pyproject.toml is not beside it, so only the project's dependencies are bundled");
        return poetry_lock_add(files->lock, NULL, &selection.extras, &selection.groups, err);
    }
    if (!select_all(project, &selection, err))
        return false;
    if (files->lock)
        note_logins(project);
    if (files->lock ? !add_locked(project, files->lock, &selection, err)
                    : !apply_sources(project, err) || !add_unlocked(project, &selection, err))
        return false;
    bool is_package = !config_is_false(config_find(project->root, "tool.poetry"), "package-mode");
    return !files->takes_project || !is_package || pyproject_add_wheel(project, NULL, err);
}
