/* The scripts that activate a prefix, one for each shell. */
#pragma once

#include "builder/model/package_plan.h"
#include "core/model/manifest.h"

void activation_plan(Arena *arena, const Manifest *manifest, PackagePlan *plan);
