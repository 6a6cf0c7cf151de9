/* Private to project: a lock that lists what each package needs, and not where each is installed.
 */
#pragma once

#include "builder/input/pip/locked.h"
#include "builder/input/project/grid.h"

typedef struct LockNode LockNode;

typedef struct {
    const char *name;
    VEC(LockNode *) candidates; /* the locked versions that would do, best first */
    TextList extras;
    const char *marker; /* may be NULL */
    const char *extra;  /* the owner's that it belongs to, or NULL */
} LockEdge;

typedef VEC(LockEdge) LockEdges;

struct LockNode {
    LockedProject project;
    const char *marker; /* tells it from other versions of its project; may be NULL */
    bool is_left_out;   /* only what it needs is installed */
    LockEdges edges;

    bool *is_installed; /* the rest is lock_graph_add's own */
    size_t banned_at;
};

typedef struct {
    VEC(LockNode *) nodes;
    LockEdges roots;
} LockGraph;

/* Adds each package that the roots lead to, with the marker under which they do. `command` makes
 * the lock again. */
MUST_USE bool lock_graph_add(const Document *lock, const LockGraph *graph, TargetGrid *grid,
                             const char *command, Err *err);
/* Fails with ERR_INPUT unless `marker` is NULL or well formed. */
MUST_USE bool lock_check_marker(const Reading *reading, const ConfigNode *node, const char *marker,
                                Err *err);
