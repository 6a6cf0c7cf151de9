/* Checks that what the compiled files import is in the bundle, the base system or the driver.
 * docs/link-check.md gives the rules. */
#pragma once

#include "builder/planner/linkage.h"
#include "core/model/manifest.h"

typedef struct {
    const Lock *lock;
    const StoredPlan *stored_plans; /* one for each pin */
    const SystemFacts *facts;
    bool strict; /* what would be a warning fails */
    Console *console;
} LinkCheckOptions;

/* Raises `needs->glibc` and sets `needs->cpu_features`. Fails with ERR_UNFIT if Python or the
 * framework could not start or use the GPU on the lock's target, and warns about other packages. */
MUST_USE bool link_check(Arena *arena, const LinkCheckOptions *options, Needs *needs, Err *err);
