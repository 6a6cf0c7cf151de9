/* Makes a package's plan one that Windows can carry out. */
#pragma once

#include "builder/model/package_plan.h"

/* Each link becomes copies of the package's own files that it leads to, since only an administrator
 * can make links. Fails with ERR_UNFIT on a name that Windows cannot have. */
MUST_USE bool windows_fit_plan(Arena *arena, PackagePlan *plan, Err *err);
