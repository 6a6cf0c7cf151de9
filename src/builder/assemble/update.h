/* Finds the members that an update can do without, since the prefix has all that they would
 * install. */
#pragma once

#include "builder/planner/path_owners.h"
#include "builder/planner/stored_plan.h"
#include "core/model/manifest.h"

/* The bundle that the target has. */
typedef struct {
    Lock lock;
    Source plan;       /* zero if only the lock is known */
    TextList features; /* that its manifest requires; set with `plan` */
} OldBundle;

/* The same for two locks that have the same files for the same places. */
Digest lock_packages_hash(const Lock *lock);
/* All but its `members`. */
UpdateBase update_base(Arena *arena, const Lock *old, const Lock *lock);
/* Claims the identity of each of its files, at the place where the update can use it. */
MUST_USE bool update_read_old(Source plan, const UpdateBase *base, PathOwners *installed, Err *err);
/* Fills in the members of the manifest's `base`. `plan` is the new one, and `stored_plans` are the
 * pins'. */
MUST_USE bool update_choose(Arena *arena, const Lock *old, PathOwners *installed, const Lock *lock,
                            const StoredPlan *stored_plans, Source plan, Manifest *manifest,
                            Err *err);
