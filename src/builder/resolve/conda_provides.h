/* Which Python projects conda's packages hold. A package's name says little about that, so its
 * files are looked at. */
#pragma once

#include "builder/sources/pypi/resolve.h"

/* `seen` remembers each package from one call to the next; it starts as zero. */
MUST_USE bool conda_projects_find(Arena *arena, const BuilderContext *context,
                                  const LockedPackages *packages, Map *seen, CondaProjects *out,
                                  Err *err);
