/* The modules that every Python of the prefix imports at its start. They give it the bundle's
 * variables and libraries with nothing activated. */
#pragma once

#include "builder/planner/linkage.h"
#include "core/catalog/catalog.h"
#include "core/model/manifest.h"

typedef struct {
    const Lock *lock;
    const Manifest *manifest;
    size_t package_variables; /* how many of the manifest's first `variables` packages have set */
    const Layout *layout;
    const Catalog *catalog;
    const Linkage *linkage;
    const StoredPlan *stored_plans;
} HookInputs;

/* Adds them to `plan`, with the links that lead to CUDA's files. */
void hook_plan(Arena *arena, const HookInputs *inputs, PackagePlan *plan);
