/* uv.lock, in format 1. */
#include "builder/input/common/parts.h"
#include "builder/input/project/lock_graph.h"
#include "builder/input/project/uv.h"
#include "core/base/limits.h"
#include "core/base/path.h"

typedef VEC(LockNode *) LockNodes;

typedef struct {
    const Document *lock;
    const Reading *reading;
    Arena *arena;
    LockGraph graph;
    Map nodes_by_name;
    TextList in_use; /* as markers name the extras and groups that conflict with others */
} UvLock;

static const char *local_path_of(const ConfigNode *source) {
    static const char *const keys[] = {"editable", "directory", "virtual"};
    for (size_t i = 0; i < COUNT(keys); i++)
        if (config_get_text(source, keys[i]))
            return config_get_text(source, keys[i]);
    return NULL;
}

const char *uv_lock_folder_of(const Reading *lock, const ConfigNode *package) {
    const char *path = local_path_of(config_get(package, "source"));
    return path ? reading_absolute_path(lock, path) : NULL;
}

bool uv_lock_read_place(const Reading *lock, const ConfigNode *table, LockedProject *out,
                        Err *err) {
    const char *git = config_get_text(table, "git"), *folder = local_path_of(table);
    if (git)
        return locked_set_uv_git(lock, out, git, err);
    return folder ? locked_set_address(lock, out, folder, NULL, err)
                  : locked_set_from_table(lock, out, table, err);
}

static bool read_file(const UvLock *uv, const char *registry, const ConfigNode *file,
                      LockedProject *project, Err *err) {
    const char *hash = config_get_text(file, "hash"), *url = config_get_text(file, "url"),
               *path = config_get_text(file, "path");
    if (project->address)
        return locked_add_hash(uv->arena, project, hash, err);
    if (!url && path)
        url = path_is_absolute(path) ? path : path_join(uv->arena, registry, path);
    return locked_add_file(uv->reading, project, url, hash, err);
}

static bool read_node(UvLock *uv, const ConfigNode *package, Err *err) {
    const ConfigNode *source = config_get(package, "source"),
                     *wheels = config_get(package, "wheels"), *sdist = config_get(package, "sdist");
    const char *registry = config_get_text(source, "registry");
    TextList markers = config_texts(uv->arena, config_get(package, "resolution-markers"));
    LockNode *node = ARENA_NEW(uv->arena, LockNode, 1);
    *node = (LockNode){
        .project = {.name = project_name(uv->arena, str_from(config_get_text(package, "name"))),
                    .version = config_get_text(package, "version"),
                    .node = package},
        .marker = marker_or(uv->arena, &markers),
        .is_left_out = config_get(source, "virtual") != NULL};
    if (!uv_lock_read_place(uv->reading, source, &node->project, err))
        return false;
    if (!node->project.name[0] || !(registry || node->project.address)) {
        err_set(err, ERR_INPUT, "this package has no name, or no source that gapcrate knows");
        return err_hint(err, "run `uv lock` again, or use a newer gapcrate");
    }
    if (sdist && !read_file(uv, registry, sdist, &node->project, err))
        return false;
    for (size_t i = 0; i < config_length(wheels); i++)
        if (!read_file(uv, registry, config_at(wheels, i), &node->project, err))
            return false;
    LockNodes *namesakes = map_get(&uv->nodes_by_name, str_from(node->project.name));
    if (!namesakes)
        map_put(uv->arena, &uv->nodes_by_name, str_from(node->project.name),
                namesakes = ARENA_NEW(uv->arena, LockNodes, 1));
    VEC_PUSH(uv->arena, namesakes, node);
    VEC_PUSH(uv->arena, &uv->graph.nodes, node);
    return uv->graph.nodes.len <= LIMIT_PACKAGES ||
           err_set(err, ERR_INPUT, "there are more packages than the limit of 20,000");
}

static bool has_source(const LockNode *node, const ConfigNode *source) {
    const ConfigNode *own = config_get(node->project.node, "source");
    for (size_t i = 0; i < config_key_count(source); i++)
        if (!text_equal(config_get_text(own, source->children.items[i].key->text),
                        source->children.items[i].value->text))
            return false;
    return true;
}

/* A row names a version and a source only where the name alone is not enough. */
static LockEdge edge_of(const UvLock *uv, const ConfigNode *row, const char *extra) {
    const char *version = config_get_text(row, "version");
    LockEdge edge = {.name = project_name(uv->arena, str_from(config_get_text(row, "name"))),
                     .extras = config_texts(
                         uv->arena, config_get(row, config_get(row, "extra") ? "extra" : "extras")),
                     .marker = config_get_text(row, "marker"),
                     .extra = extra};
    const LockNodes *namesakes = map_get(&uv->nodes_by_name, str_from(edge.name));
    for (size_t i = 0; namesakes && i < namesakes->len; i++)
        if ((!version || text_equal(version, namesakes->items[i]->project.version)) &&
            has_source(namesakes->items[i], config_get(row, "source")))
            VEC_PUSH(uv->arena, &edge.candidates, namesakes->items[i]);
    return edge;
}

static bool add_edges(const UvLock *uv, const ConfigNode *rows, const char *extra, LockEdges *out,
                      Err *err) {
    for (size_t i = 0; i < config_length(rows); i++) {
        VEC_PUSH(uv->arena, out, edge_of(uv, config_at(rows, i), extra));
        if (!lock_check_marker(uv->reading, config_at(rows, i), out->items[out->len - 1].marker,
                               err))
            return false;
    }
    return true;
}

static bool read_packages(UvLock *uv, Err *err) {
    const ConfigNode *packages = config_get(uv->lock->root, "package");
    for (size_t i = 0; i < config_length(packages); i++)
        if (!read_node(uv, config_at(packages, i), err))
            return reading_fail_at(uv->reading, config_at(packages, i), err);
    for (size_t i = 0; i < uv->graph.nodes.len; i++) {
        LockNode *node = uv->graph.nodes.items[i];
        const ConfigNode *optional = config_get(node->project.node, "optional-dependencies");
        if (!add_edges(uv, config_get(node->project.node, "dependencies"), NULL, &node->edges, err))
            return false;
        for (size_t k = 0; k < config_key_count(optional); k++)
            if (!add_edges(uv, optional->children.items[k].value,
                           optional->children.items[k].key->text, &node->edges, err))
                return false;
    }
    return true;
}

/* Says whether it is new. */
static bool note_in_use(UvLock *uv, const char *kind, const char *project, const char *name) {
    const char *token = str_format(uv->arena, "%s-%zu-%s%s%s", kind, strlen(project), project,
                                   name ? "-" : "", name ? name : "");
    bool is_new = !list_has(&uv->in_use, token);
    list_add_once(uv->arena, &uv->in_use, token);
    return is_new;
}

/* Only local projects can have extras that conflict. */
static void follow_local_extras(UvLock *uv, const LockEdge *edge, size_t depth) {
    const LockNode *node = edge->candidates.len == 1 ? edge->candidates.items[0] : NULL;
    if (!node || depth > LIMIT_NESTING || !local_path_of(config_get(node->project.node, "source")))
        return;
    for (size_t i = 0; i <= edge->extras.len; i++) {
        const char *extra = i < edge->extras.len ? edge->extras.items[i] : NULL;
        if (!note_in_use(uv, extra ? "extra" : "project", edge->name, extra))
            continue;
        for (size_t k = 0; k < node->edges.len; k++)
            if (text_equal(node->edges.items[k].extra, extra))
                follow_local_extras(uv, &node->edges.items[k], depth + 1);
    }
}

static void answer_conflict_markers(const UvLock *uv, LockEdges *edges) {
    for (size_t i = 0; i < edges->len; i++)
        edges->items[i].marker =
            marker_with_parts(uv->arena, edges->items[i].marker, &uv->in_use, &(TextList){0});
}

bool uv_check_conflicts(const Reading *reading, const ConfigNode *conflicts, const char *self,
                        const TextList *extras, const TextList *groups, Err *err) {
    Arena *arena = reading->arena;
    for (size_t i = 0; i < config_length(conflicts); i++) {
        const ConfigNode *set = config_at(conflicts, i);
        TextList wanted = {0};
        for (size_t k = 0; k < config_length(set); k++) {
            const char *package = config_get_text(config_at(set, k), "package"),
                       *extra = config_get_text(config_at(set, k), "extra");
            const char *name = project_name(
                arena, str_from(extra ? extra : config_get_text(config_at(set, k), "group")));
            if ((!package || text_equal(package, self)) && list_has(extra ? extras : groups, name))
                list_add(arena, &wanted, name);
        }
        if (wanted.len > 1) {
            err_set(err, ERR_INPUT, "%s cannot be installed together",
                    msg_join(arena, &wanted, " and "));
            err_hint(err, "ask for one of them");
            return reading_fail_at(reading, set, err);
        }
    }
    return true;
}

typedef struct {
    TextList extras, groups;
} Offered;

static bool add_groups(UvLock *uv, const char *project, const ConfigNode *table,
                       const UvSelection *selection, Err *err) {
    for (size_t i = 0; i < config_key_count(table); i++) {
        const char *group = table->children.items[i].key->text;
        if (!list_has(&selection->groups, group) && !list_has(&selection->default_groups, group))
            continue;
        note_in_use(uv, "group", project, group);
        if (!add_edges(uv, table->children.items[i].value, NULL, &uv->graph.roots, err))
            return false;
    }
    return true;
}

static bool add_root(UvLock *uv, LockNode *node, const UvSelection *selection, Offered *offered,
                     Err *err) {
    const ConfigNode *package = node->project.node;
    const char *name = node->project.name;
    TextList lists[] = {parts_keys(uv->arena, config_get(package, "optional-dependencies")),
                        config_texts(uv->arena, config_find(package, "metadata.provides-extras")),
                        parts_keys(uv->arena, config_get(package, "dev-dependencies")),
                        parts_keys(uv->arena, config_find(package, "metadata.requires-dev"))};
    LockEdge edge = {.name = name, .extras = selection->extras};
    for (size_t i = 0; i < COUNT(lists); i++)
        for (size_t k = 0; k < lists[i].len; k++)
            list_add_once(uv->arena, i < 2 ? &offered->extras : &offered->groups,
                          lists[i].items[k]);
    VEC_PUSH(uv->arena, &edge.candidates, node);
    VEC_PUSH(uv->arena, &uv->graph.roots, edge);
    if (selection->takes_roots && !node->is_left_out &&
        !document_exists(node->project.address, "pyproject.toml")) {
        reading_warn(uv->reading,
                     "the project %s is not beside its lock, so only its dependencies are bundled",
                     name);
        node->is_left_out = true;
    }
    node->is_left_out |= !selection->takes_roots;
    return uv_check_conflicts(uv->reading, config_get(uv->lock->root, "conflicts"), name,
                              &selection->extras, &selection->groups, err) &&
           add_groups(uv, name, config_get(package, "dev-dependencies"), selection, err);
}

/* With no project named, the one in the lock's own folder, or else every member. */
static TextList root_names(const UvLock *uv, const UvSelection *selection) {
    TextList names = selection->roots;
    for (size_t i = 0; selection->roots.len == 0 && i < uv->graph.nodes.len; i++)
        if (text_equal(uv->graph.nodes.items[i]->project.address, uv->lock->folder))
            list_add(uv->arena, &names, uv->graph.nodes.items[i]->project.name);
    return names.len > 0 ? names
                         : config_texts(uv->arena, config_find(uv->lock->root, "manifest.members"));
}

static bool add_roots(UvLock *uv, const UvSelection *selection, Err *err) {
    const ConfigNode *own_groups = config_find(uv->lock->root, "manifest.dependency-groups");
    TextList names = root_names(uv, selection);
    Offered offered = {.groups = parts_keys(uv->arena, own_groups)};
    for (size_t i = 0; i < names.len; i++) {
        const LockNodes *nodes = map_get(&uv->nodes_by_name, str_from(names.items[i]));
        if (!nodes || !nodes->items[0]->project.address)
            return fail_stale_lock(uv->lock, UV_LOCK_COMMAND, err, "it lacks the project %s",
                                   names.items[i]);
        if (!add_root(uv, nodes->items[0], selection, &offered, err))
            return false;
    }
    if (!add_edges(uv, config_find(uv->lock->root, "manifest.requirements"), NULL, &uv->graph.roots,
                   err) ||
        !add_groups(uv, "", own_groups, selection, err))
        return false;
    return parts_check_offered(uv->reading, "extra", &selection->extras, &offered.extras, err) &&
           parts_check_offered(uv->reading, "group", &selection->groups, &offered.groups, err);
}

bool uv_lock_add(const Document *lock, const UvSelection *selection, Err *err) {
    UvLock uv = {.lock = lock, .reading = &lock->reading, .arena = lock->reading.arena};
    const ConfigNode *python = config_get(lock->root, "requires-python"),
                     *supported = config_get(lock->root, "supported-markers");
    TextList markers = config_texts(uv.arena, supported);
    const char *of_python = marker_of_python(uv.arena, config_text(python)),
               *of_platform = marker_or(uv.arena, &markers);
    TargetGrid grid = grid_new(uv.arena, lock->text);
    if (!text_equal(config_get_text(lock->root, "version"), "1"))
        return fail_lock_format(lock, config_get(lock->root, "version"), "1", UV_LOCK_COMMAND, err);
    if (!read_packages(&uv, err) || !add_roots(&uv, selection, err))
        return false;
    for (size_t i = 0; i < uv.graph.roots.len; i++)
        follow_local_extras(&uv, &uv.graph.roots.items[i], 0);
    answer_conflict_markers(&uv, &uv.graph.roots);
    for (size_t i = 0; i < uv.graph.nodes.len; i++)
        answer_conflict_markers(&uv, &uv.graph.nodes.items[i]->edges);
    grid_restrict(&grid, marker_and(uv.arena, of_python, of_platform));
    if (!condition_add(uv.reading, python, of_python, err) ||
        !condition_add(uv.reading, supported, of_platform, err))
        return false;
    return lock_graph_add(lock, &uv.graph, &grid, UV_LOCK_COMMAND, err);
}
