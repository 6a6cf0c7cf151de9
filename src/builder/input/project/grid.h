/* Private to project: all the targets that a lock's markers can tell apart. A lock is read before
 * the target's Python is chosen, so what it installs is worked out for each, and put as a marker.
 */
#pragma once

#include "builder/sources/pypi/requirement.h"

typedef struct {
    Arena *arena;
    VEC(Python)
    points; /* by platform, then by version; each stands for the versions up to the next */
    size_t per_platform;
    bool *matters; /* for each point: the lock is for it */
} TargetGrid;

/* It is as fine as the versions of Python in `text` need. */
TargetGrid grid_new(Arena *arena, Str text);
/* One flag for each point, all false. */
bool *grid_flags(const TargetGrid *grid);
/* NULL always holds, and a malformed marker never does. `extra` may be NULL. */
bool grid_holds(const TargetGrid *grid, size_t point, const char *marker, const char *extra);
/* Leaves only the points at which the marker holds. */
void grid_restrict(TargetGrid *grid, const char *marker);
/* The marker that holds at the flagged points and at no other that matters; NULL if that is all. */
const char *grid_marker(const TargetGrid *grid, const bool *flags);
bool grid_has_any(const TargetGrid *grid, const bool *flags);
