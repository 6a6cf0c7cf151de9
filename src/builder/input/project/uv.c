/* A project as `uv sync --no-dev` installs it. That is also the meaning of a plain pyproject.toml.
 */
#include "builder/input/project/uv.h"

#include "builder/input/common/parts.h"

static TextList default_groups(const Document *project) {
    Arena *arena = project->reading.arena;
    const ConfigNode *setting = config_find(project->root, "tool.uv.default-groups");
    TextList names = text_equal(config_text(setting), "all") ? pyproject_group_names(project)
                                                             : config_texts(arena, setting);
    TextList groups = {0};
    for (size_t i = 0; i < names.len; i++)
        if (!str_is_any_case(str_from(names.items[i]), "dev"))
            parts_add_names(arena, str_from(names.items[i]), &groups);
    return groups;
}

static bool is_package(const Document *project) {
    const ConfigNode *settings = config_find(project->root, "tool.uv");
    if (config_get(settings, "package"))
        return config_is_true(settings, "package");
    return config_get(project->root, "build-system") ||
           (!settings && document_exists(project->folder, "setup.py"));
}

static bool add_group_pythons(const Document *project, const TextList *groups, Err *err) {
    for (size_t i = 0; i < groups->len; i++) {
        const ConfigNode *python = config_get(
            parts_get(config_find(project->root, "tool.uv.dependency-groups"), groups->items[i]),
            "requires-python");
        if (!condition_add(&project->reading, python,
                           marker_of_python(project->reading.arena, config_text(python)), err))
            return false;
    }
    return true;
}

static bool add_wheel(const Document *project, const TextList *extras, bool takes_project,
                      Err *err) {
    bool is_dynamic = pyproject_is_dynamic(project, "dependencies") ||
                      (extras->len > 0 && pyproject_is_dynamic(project, "optional-dependencies"));
    if (is_dynamic && !takes_project) {
        err_set(
            err, ERR_INPUT,
            "%s: its dependencies are dynamic, so they are known only after the project is built",
            project->reading.label);
        return err_hint(err, "name the project's folder, without --no-install-project");
    }
    if (!takes_project || !pyproject_name(project))
        return true;
    if (is_dynamic || is_package(project))
        return pyproject_add_wheel(project, is_dynamic ? extras : NULL, err);
    reading_warn(
        &project->reading,
        "only the project's dependencies are bundled, since uv does not treat the project as a "
        "package. To bundle it too, give it a [build-system], or add its folder with --carry");
    return true;
}

/* The extras that it names in itself count for its sources too. */
static TextList extras_in_use(Arena *arena, const TextList *named, const Declarations *declared) {
    TextList extras = {0};
    list_add_all(arena, &extras, named);
    for (size_t i = 0; i < declared->len; i++)
        if (declared->items[i].extra)
            list_add_once(arena, &extras, declared->items[i].extra);
    return extras;
}

static bool add_project(const UvWorkspace *workspace, const Document *project,
                        const UvSelection *selection, Err *err) {
    const Reading *reading = &project->reading;
    Declarations declared = {0};
    if (!pyproject_select(project, &selection->extras, &selection->groups, &declared, err))
        return false;
    TextList extras = extras_in_use(reading->arena, &selection->extras, &declared);
    if (!uv_check_conflicts(reading, config_find(project->root, "tool.uv.conflicts"),
                            pyproject_name(project), &extras, &selection->groups, err))
        return false;
    if (!declarations_add(project, &declared, reading->requirements, err))
        return false;
    if (!uv_sources_add(workspace, project, &declared, &extras, &selection->groups, err))
        return false;
    if (!pyproject_add_python(project, err) || !add_group_pythons(project, &selection->groups, err))
        return false;
    return add_wheel(project, &selection->extras, selection->takes_roots, err);
}

static bool add_limits(const UvWorkspace *workspace, const char *key, RequestedPackages *into,
                       const char *marker, Err *err) {
    const Document *root = workspace->root;
    Declarations limits = {0};
    if (!declarations_read(root, config_get(config_find(root->root, "tool.uv"), key), NULL, &limits,
                           err))
        return false;
    for (size_t i = 0; marker && i < limits.len; i++)
        limits.items[i].requirement.marker = marker;
    return declarations_add(root, &limits, into, err) &&
           (marker || limits.len == 0 ||
            uv_sources_add(workspace, root, &limits, &(TextList){0}, &(TextList){0}, err));
}

static bool add_workspace_limits(const UvWorkspace *workspace, Err *err) {
    const Reading *reading = &workspace->root->reading;
    Request *request = reading->request;
    const ConfigNode *environments = config_find(workspace->root->root, "tool.uv.environments");
    TextList markers = config_texts(reading->arena, environments);
    return add_limits(workspace, "constraint-dependencies", &request->constraints, NULL, err) &&
           add_limits(workspace, "override-dependencies", &request->overrides, NULL, err) &&
           add_limits(workspace, "exclude-dependencies", &request->overrides, MARKER_NEVER, err) &&
           condition_add(reading, environments, marker_or(reading->arena, &markers), err);
}

static TextList those_offered(Arena *arena, const TextList *wanted, TextList offered,
                              TextList *all_offered) {
    list_add_all(arena, all_offered, &offered);
    return parts_among(arena, wanted, &offered);
}

/* A root with no [project] stands for all its members. An extra or a group is that of whichever has
 * it. */
static bool add_all_members(const UvWorkspace *workspace, const UvSelection *selection, Err *err) {
    Arena *arena = workspace->root->reading.arena;
    TextList extras = {0}, groups = {0};
    for (size_t i = 0; i <= workspace->members.len; i++) {
        const Document *project =
            i < workspace->members.len ? workspace->members.items[i] : workspace->root;
        UvSelection own = {.extras = those_offered(arena, &selection->extras,
                                                   pyproject_extra_names(project), &extras),
                           .groups = those_offered(arena, &selection->groups,
                                                   pyproject_group_names(project), &groups),
                           .takes_roots = selection->takes_roots};
        if (!add_project(workspace, project, &own, err))
            return false;
    }
    return parts_check_offered(&workspace->root->reading, "extra", &selection->extras, &extras,
                               err) &&
           parts_check_offered(&workspace->root->reading, "group", &selection->groups, &groups,
                               err);
}

bool uv_read(const ProjectFiles *files, Err *err) {
    const Document *project = files->manifest;
    const Reading *reading = project ? &project->reading : &files->lock->reading;
    UvSelection selection = {.extras = parts_take_extras(reading),
                             .groups = parts_take_groups(reading),
                             .takes_roots = files->takes_project};
    UvWorkspace workspace;
    if (!project)
        return uv_lock_add(files->lock, &selection, err);
    if (!uv_workspace_find(project, &workspace, err))
        return false;
    const Document *root = workspace.root;
    bool is_uvs = files->lock || config_find(root->root, "tool.uv") ||
                  config_find(project->root, "tool.uv") || document_exists(root->folder, "uv.toml");
    if (is_uvs && !uv_settings_apply(&workspace, files->lock != NULL, err))
        return false;
    selection.default_groups = default_groups(project);
    if (pyproject_name(project))
        list_add(reading->arena, &selection.roots, pyproject_name(project));
    if (files->lock)
        return uv_lock_check_fits(files->lock, &workspace, err) &&
               uv_lock_add(files->lock, &selection, err);
    list_add_all(reading->arena, &selection.groups, &selection.default_groups);
    if (!add_workspace_limits(&workspace, err))
        return false;
    return config_get(project->root, "project") ? add_project(&workspace, project, &selection, err)
                                                : add_all_members(&workspace, &selection, err);
}
