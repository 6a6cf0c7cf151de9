/* poetry.lock. From format 2.1 on, each package says where it is installed. Before that, it must be
 * worked out from the project's dependencies. */
#include "builder/input/common/parts.h"
#include "builder/input/project/lock_graph.h"
#include "builder/input/project/poetry.h"
#include "core/base/dotted.h"
#include "core/base/limits.h"

static bool read_source(const Reading *reading, const ConfigNode *source, LockedProject *project,
                        Err *err) {
    const char *type = config_get_text(source, "type"), *url = config_get_text(source, "url"),
               *reference = config_get_text(source, "reference");
    const char *commit = config_get_text(source, "resolved_reference"),
               *inside = config_get_text(source, "subdirectory");
    if (!source || !str_from(url).len)
        return true;
    if (text_equal(type, "git"))
        return locked_set_git(reading, project, url, commit ? commit : reference, inside, err);
    if (list_has(&LIST_OF("directory", "file", "url"), type))
        return locked_set_address(reading, project, url, inside, err);
    if (type && !text_equal(type, "legacy"))
        return err_set(err, ERR_INPUT, "gapcrate does not know a source of the type '%s'", type);
    Reading there = reading_at(reading, source);
    project->index =
        reading_name_index(&there, index_with_login(reading, url, "POETRY_HTTP_BASIC_", reference));
    return true;
}

static bool read_package(const Document *lock, const ConfigNode *package, LockedProject *out,
                         Err *err) {
    const Reading *reading = &lock->reading;
    const char *name = project_name(reading->arena, str_from(config_get_text(package, "name")));
    const ConfigNode *files = config_get(package, "files");
    *out = (LockedProject){.name = name[0] ? name : NULL,
                           .version = config_get_text(package, "version"),
                           .node = package};
    files = files ? files : parts_get(config_find(lock->root, "metadata.files"), name);
    if (!out->name || !out->version)
        return err_set(err, ERR_INPUT, "this package has no name or no version");
    for (size_t i = 0; i < config_length(files); i++)
        if (!locked_add_hash(reading->arena, out, config_get_text(config_at(files, i), "hash"),
                             err))
            return false;
    return read_source(reading, config_get(package, "source"), out, err);
}

/* MARKER_NEVER unless it is in one of the groups. */
static const char *marker_in_groups(Arena *arena, const ConfigNode *package, const TextList *groups,
                                    TextList *offered) {
    const ConfigNode *markers = config_get(package, "markers");
    TextList own = config_texts(arena, config_get(package, "groups")), alternatives = {0};
    for (size_t i = 0; i < own.len; i++) {
        const char *group = project_name(arena, str_from(own.items[i]));
        list_add_once(arena, offered, group);
        if (text_equal(group, "main") || list_has(groups, group))
            list_add(arena, &alternatives,
                     config_text(markers) ? markers->text : config_get_text(markers, own.items[i]));
    }
    return alternatives.len > 0 ? marker_or(arena, &alternatives) : MARKER_NEVER;
}

static bool add_by_markers(const Document *lock, TargetGrid *grid, const TextList *extras,
                           const TextList *groups, TextList *offered, Err *err) {
    const Reading *reading = &lock->reading;
    const ConfigNode *packages = config_get(lock->root, "package");
    for (size_t i = 0; i < config_length(packages); i++) {
        const ConfigNode *package = config_at(packages, i);
        const char *marker = marker_with_parts(
            reading->arena, marker_in_groups(reading->arena, package, groups, offered), extras,
            groups);
        bool *is_installed = grid_flags(grid);
        LockedProject project;
        if (!lock_check_marker(reading, package, marker, err))
            return false;
        for (size_t point = 0; point < grid->points.len; point++)
            is_installed[point] = grid_holds(grid, point, marker, NULL);
        if (grid_has_any(grid, is_installed) &&
            !(read_package(lock, package, &project, err) &&
              locked_add(reading, &project, grid_marker(grid, is_installed), err)))
            return reading_fail_at(reading, package, err);
    }
    return true;
}

static bool admits(const TextList *versions, const LockNode *node) {
    AUTO(arena_free) Arena scratch = {0};
    Version version;
    Specifier specifier;
    for (size_t i = 0; i < versions->len; i++)
        if (!version_parse(str_from(node->project.version), &version) ||
            (specifier_parse(&scratch, str_from(versions->items[i]), &specifier) &&
             specifier_admits(&specifier, &version)))
            return true;
    return false;
}

static int newest_first(const void *a, const void *b) {
    const LockNode *left = *(LockNode *const *)a, *right = *(LockNode *const *)b;
    Version one = {0}, other = {0};
    int order = strcmp(left->project.name, right->project.name);
    if (order == 0 && version_parse(str_from(left->project.version), &one) &&
        version_parse(str_from(right->project.version), &other))
        order = version_compare(&other, &one);
    return order ? order : COMPARE(left->project.node->line, right->project.node->line);
}

static bool is_from(const LockNode *node, const PoetryDependency *dependency) {
    const char *reference = config_text(config_find(node->project.node, "source.reference"));
    if (dependency->place.address && !str_starts(str_from(dependency->place.address), "git+"))
        return text_equal(node->project.address, dependency->place.address);
    return !dependency->source || !reference ||
           str_is_any_case(str_from(reference), dependency->source);
}

/* The only locked version is the one that Poetry chose, whatever we make of the constraint. */
static LockEdge edge_of(Arena *arena, const LockGraph *graph, const PoetryDependency *dependency,
                        const char *extra) {
    LockEdge edge = {.name = dependency->place.name,
                     .extras = dependency->extras,
                     .marker = dependency->marker,
                     .extra = extra};
    LockNode *last = NULL;
    size_t count = 0;
    for (size_t i = 0; i < graph->nodes.len; i++) {
        if (!text_equal(graph->nodes.items[i]->project.name, edge.name))
            continue;
        last = graph->nodes.items[i];
        count++;
        if (admits(&dependency->versions, last) && is_from(last, dependency))
            VEC_PUSH(arena, &edge.candidates, last);
    }
    if (count == 1 && edge.candidates.len == 0)
        VEC_PUSH(arena, &edge.candidates, last);
    return edge;
}

/* An extra lists its dependencies as "name (>=1.0)". */
static bool extra_lists(Arena *arena, const ConfigNode *lines, const char *name) {
    for (size_t i = 0; i < config_length(lines); i++) {
        Str line = str_from(config_at(lines, i)->text);
        if (text_equal(project_name(arena, str_take_while(&line, is_name_char)), name))
            return true;
    }
    return false;
}

/* Poetry leaves out of a lock what no target of the project needs, and old releases pip's own
 * tools. */
static void add_edge(Arena *arena, LockEdges *edges, LockEdge edge) {
    if (edge.candidates.len > 0)
        VEC_PUSH(arena, edges, edge);
}

static bool add_edges(const Reading *reading, const LockGraph *graph, LockNode *node, Err *err) {
    Arena *arena = reading->arena;
    const ConfigNode *extras = config_get(node->project.node, "extras");
    TextList names = parts_keys(arena, extras);
    PoetryDependencies dependencies = {0};
    if (!poetry_dependencies_read(reading, config_get(node->project.node, "dependencies"),
                                  &dependencies, err))
        return false;
    for (const PoetryDependency *dependency = dependencies.items;
         dependency != VEC_END(&dependencies); dependency++) {
        if (!dependency->is_optional)
            add_edge(arena, &node->edges, edge_of(arena, graph, dependency, NULL));
        for (size_t i = 0; i < names.len; i++)
            if (extra_lists(arena, extras->children.items[i].value, dependency->place.name))
                add_edge(arena, &node->edges, edge_of(arena, graph, dependency, names.items[i]));
    }
    return true;
}

static bool add_by_walking(const Document *lock, TargetGrid *grid, const PoetryDependencies *roots,
                           Err *err) {
    const Reading *reading = &lock->reading;
    Arena *arena = reading->arena;
    const ConfigNode *packages = config_get(lock->root, "package");
    LockGraph graph = {0};
    for (size_t i = 0; i < config_length(packages); i++) {
        LockNode *node = ARENA_NEW(arena, LockNode, 1);
        Err old_spelling;
        VEC_PUSH(arena, &graph.nodes, node);
        if (!read_package(lock, config_at(packages, i), &node->project, err))
            return reading_fail_at(reading, config_at(packages, i), err);
        if (!poetry_python_marker(reading, config_get(node->project.node, "python-versions"),
                                  &node->marker, &old_spelling))
            node->marker = NULL;
    }
    VEC_SORT(&graph.nodes, newest_first);
    for (size_t i = 0; i < graph.nodes.len; i++)
        if (!add_edges(reading, &graph, graph.nodes.items[i], err))
            return false;
    for (size_t i = 0; i < roots->len; i++)
        add_edge(arena, &graph.roots, edge_of(arena, &graph, &roots->items[i], NULL));
    return lock_graph_add(lock, &graph, grid, POETRY_LOCK_COMMAND, err);
}

bool poetry_lock_add(const Document *lock, const PoetryDependencies *roots, const TextList *extras,
                     const TextList *groups, Err *err) {
    const Reading *reading = &lock->reading;
    const ConfigNode *format = config_find(lock->root, "metadata.lock-version"),
                     *python = config_find(lock->root, "metadata.python-versions");
    TargetGrid grid = grid_new(reading->arena, lock->text);
    TextList offered_extras = parts_keys(reading->arena, config_get(lock->root, "extras")),
             offered_groups = {0};
    const char *of_python = NULL;
    if (dotted_part(config_text(format), 0) > 2 || config_find(lock->root, "metadata.hashes"))
        return fail_lock_format(lock, format, N_("1.0 to 2.x"), POETRY_LOCK_COMMAND, err);
    if (config_length(config_get(lock->root, "package")) > LIMIT_PACKAGES)
        return err_set(err, ERR_INPUT, "%s has more packages than the limit of 20,000",
                       reading->label);
    if (!poetry_python_marker(reading, python, &of_python, err) ||
        !condition_add(reading, python, of_python, err))
        return false;
    grid_restrict(&grid, of_python);
    if (dotted_compare(config_text(format), "2.1") >= 0)
        return add_by_markers(lock, &grid, extras, groups, &offered_groups, err) &&
               (roots || (parts_check_offered(reading, "extra", extras, &offered_extras, err) &&
                          parts_check_offered(reading, "group", groups, &offered_groups, err)));
    if (roots)
        return add_by_walking(lock, &grid, roots, err);
    err_set(err, ERR_INPUT,
            "%s is of a format that does not say what to install without its pyproject.toml",
            reading->label);
    return err_hint(err, "put the project's pyproject.toml beside it");
}
