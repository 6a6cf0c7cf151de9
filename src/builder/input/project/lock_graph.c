#include "builder/input/project/lock_graph.h"

#include "builder/input/common/parts.h"
#include "builder/input/project/tools.h"

typedef struct {
    LockNode *node;
    const char *extra; /* NULL for the package itself */
} Visit;

/* One try at one point. */
typedef struct {
    Arena arena;
    const TargetGrid *grid;
    size_t point;
    Map node_by_name, is_visited;
    VEC(Visit) visits;
    const char *unmet; /* the name that no version is left of */
    bool must_restart;
} Walk;

static void walk_free(Walk *walk) { arena_free(&walk->arena); }

static void visit(Walk *walk, LockNode *node, const char *extra) {
    Str key = str_from(str_format(&walk->arena, "%s[%s]", node->project.name, extra ? extra : ""));
    if (!map_get(&walk->is_visited, key))
        VEC_PUSH(&walk->arena, &walk->visits, (Visit){.node = node, .extra = extra});
    map_put(&walk->arena, &walk->is_visited, key, node);
}

/* A version that some edge rules out is banned at this point, and the walk starts again. */
static bool follow(Walk *walk, const LockEdge *edge) {
    LockNode *chosen = map_get(&walk->node_by_name, str_from(edge->name)), *taken = NULL;
    if (!grid_holds(walk->grid, walk->point, edge->marker, edge->extra))
        return true;
    for (size_t i = 0; !taken && i < edge->candidates.len; i++) {
        LockNode *node = edge->candidates.items[i];
        if (chosen ? node == chosen
                   : node->banned_at != walk->point + 1 &&
                         (edge->candidates.len == 1 ||
                          grid_holds(walk->grid, walk->point, node->marker, NULL)))
            taken = node;
    }
    if (!taken) {
        walk->unmet = edge->name;
        walk->must_restart = chosen != NULL;
        if (chosen)
            chosen->banned_at = walk->point + 1;
        return false;
    }
    map_put(&walk->arena, &walk->node_by_name, str_from(edge->name), taken);
    visit(walk, taken, NULL);
    for (size_t i = 0; i < edge->extras.len; i++)
        visit(walk, taken, edge->extras.items[i]);
    return true;
}

static bool walk_from(Walk *walk, const LockEdges *roots) {
    for (size_t i = 0; i < roots->len; i++)
        if (!follow(walk, &roots->items[i]))
            return false;
    for (size_t i = 0; i < walk->visits.len; i++) {
        Visit at = walk->visits.items[i];
        for (size_t k = 0; k < at.node->edges.len; k++)
            if (text_equal(at.node->edges.items[k].extra, at.extra) &&
                !follow(walk, &at.node->edges.items[k]))
                return false;
    }
    return true;
}

/* Returns the name that the lock has no version of for this point, or NULL. */
static const char *mark_installed(const LockGraph *graph, const TargetGrid *grid, size_t point) {
    for (;;) {
        AUTO(walk_free) Walk walk = {.grid = grid, .point = point};
        if (walk_from(&walk, &graph->roots)) {
            for (size_t i = 0; i < walk.visits.len; i++)
                walk.visits.items[i].node->is_installed[point] = true;
            return NULL;
        }
        if (!walk.must_restart)
            return walk.unmet;
    }
}

bool lock_graph_add(const Document *lock, const LockGraph *graph, TargetGrid *grid,
                    const char *command, Err *err) {
    bool *works = grid_flags(grid);
    const char *unmet = NULL;
    for (size_t i = 0; i < graph->nodes.len; i++)
        graph->nodes.items[i]->is_installed = grid_flags(grid);
    for (size_t point = 0; point < grid->points.len; point++) {
        const char *lacking = grid->matters[point] ? mark_installed(graph, grid, point) : NULL;
        works[point] = grid->matters[point] && !lacking;
        unmet = unmet ? unmet : lacking;
    }
    if (unmet && !grid_has_any(grid, works))
        return fail_stale_lock(lock, command, err,
                               "it has no version of %s that meets all that is asked of it", unmet);
    if (unmet && !condition_add(&lock->reading, NULL, grid_marker(grid, works), err))
        return false;
    /* With no point left, the lock's own conditions tell the user what it is for. */
    bool is_for_no_target = !grid_has_any(grid, works);
    grid->matters = works;
    for (size_t i = 0; i < graph->nodes.len; i++) {
        const LockNode *node = graph->nodes.items[i];
        if (!node->is_left_out && (is_for_no_target || grid_has_any(grid, node->is_installed)) &&
            !locked_add(&lock->reading, &node->project,
                        is_for_no_target ? MARKER_NEVER : grid_marker(grid, node->is_installed),
                        err))
            return reading_fail_at(&lock->reading, node->project.node, err);
    }
    return true;
}

bool lock_check_marker(const Reading *reading, const ConfigNode *node, const char *marker,
                       Err *err) {
    Python any = {.version = "3.0.0", .platform = &platforms[0]};
    bool holds = false;
    if (!marker || marker_evaluate(str_from(marker), &any, "", &holds))
        return true;
    err_set(err, ERR_INPUT, "'%s' is not a valid marker", marker);
    err_hint(err, "correct it, or make the lock again");
    return reading_fail_at(reading, node, err);
}
