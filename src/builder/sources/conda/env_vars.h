/* The variables that a conda package sets through etc/conda/env_vars.d/. */
#pragma once

#include "builder/model/package_plan.h"

bool is_env_vars_file(Str path);
/* Adds to the plan's variables, or else to its warnings. `placeholder` stands for the prefix in
 * `text`, and may be NULL. */
void env_vars_plan(Arena *arena, const char *path, Str text, const char *placeholder,
                   PackagePlan *plan);
