/* The variables that a conda package sets through etc/conda/env_vars.d/ and activate.d/. */
#pragma once

#include "builder/model/package_plan.h"
#include "builder/sources/conda/contents.h"

bool is_env_vars_file(Str path);
/* Adds to the plan's variables, or else to its warnings. `placeholder` stands for the prefix in
 * `text`, and may be NULL. */
void env_vars_plan(Arena *arena, const char *path, Str text, const char *placeholder,
                   PackagePlan *plan);

bool is_activation_script(Str path);
/* Adds the variables that such a script only points at a folder of its own package, as PROJ_DATA.
 * Plain Python runs no script, and the package would not find its data. */
void env_vars_plan_folders(Arena *arena, Str script, const Contents *contents, PackagePlan *plan);
