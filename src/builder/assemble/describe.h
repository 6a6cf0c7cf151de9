/* What the manifest says of a lock and of its packages' plans. */
#pragma once

#include "builder/planner/stored_plan.h"
#include "core/model/manifest.h"

Manifest manifest_of_lock(Arena *arena, const Lock *lock);
/* Adds their notices, warnings, scripts, variables, and the modules that `doctor` imports. */
void manifest_add_packages(Arena *arena, const Lock *lock, const StoredPlan *stored_plans,
                           Manifest *manifest);
