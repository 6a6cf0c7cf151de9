/* The files that gapcrate itself adds to every environment: activation scripts, and conda's history
 * or a venv's links. */
#pragma once

#include "builder/model/package_plan.h"
#include "core/model/manifest.h"

/* Also sets the manifest's variables. */
PackagePlan generated_plan(Arena *arena, const Lock *lock, const Layout *layout,
                           Manifest *manifest);
