/* Plans a conda package's installation as conda would carry it out. */
#pragma once

#include "builder/model/package_plan.h"
#include "builder/sources/conda/contents.h"

/* `contents` has been scanned. `*out` lives in `arena`. A broken or unsafe package fails with
 * ERR_INTEGRITY, and one that cannot work offline with ERR_UNFIT. */
MUST_USE bool conda_package_plan(Arena *arena, const LockedPackage *package,
                                 const Contents *contents, const Layout *layout, PackagePlan *out,
                                 Err *err);
/* The conda-meta/history of the environment in the folder `into`, which may be NULL. */
PlanEntry conda_history(Arena *arena, const LockedPackages *packages, const char *into);
