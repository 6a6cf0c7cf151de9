/* What makes a prefix's models load by their names. */
#pragma once

#include "builder/model/package_plan.h"
#include "core/model/manifest.h"

/* Adds each model's `refs`. Without a Python to hook, activation points the client at them. */
void models_plan(Arena *arena, const Lock *lock, const Layout *layout, Manifest *manifest,
                 PackagePlan *plan);
/* What the hook knows of them, as JSON. */
const char *models_listing(Arena *arena, const Lock *lock, const Layout *layout);
