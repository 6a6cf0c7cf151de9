/* The import hook that opens CUDA's libraries, and the folder in which it shows XLA its files. */
#pragma once

#include "builder/planner/linkage.h"

/* Adds nothing for a stack that names no libraries. `linkage` has passed the link check. */
void hook_plan(Arena *arena, const Lock *lock, const Layout *layout, const Linkage *linkage,
               PackagePlan *plan);
