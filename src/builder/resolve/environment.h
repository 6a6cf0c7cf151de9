/* Resolves one environment: conda first, then wheels around conda's Python packages. Where a wheel
 * is missing, or needs another version of one of those, conda is asked for it and both run again.
 */
#pragma once

#include "builder/sources/conda/resolve.h"
#include "builder/sources/pypi/resolve.h"

typedef struct {
    CondaProblem conda;
    const LockedPackages *fixed; /* conda's packages, if they are chosen already */
    WheelProblem wheels;         /* without what follows from conda's packages */
    RequestedPackages conditions;
} EnvironmentProblem;

typedef struct {
    LockedPackages packages;
    const char *python; /* its version, or NULL */
    TextList notes;
} Environment;

/* `channels` is not used if the problem is `fixed`. */
MUST_USE bool environment_resolve(Arena *arena, const BuilderContext *context, Channels *channels,
                                  const EnvironmentProblem *problem, Environment *out, Err *err);
/* With no conda part, for the Python that the problem's wheels name, which may be only a series. */
MUST_USE bool environment_of_wheels(Arena *arena, const EnvironmentProblem *problem,
                                    Environment *out, Err *err);
