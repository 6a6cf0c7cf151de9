/* Chooses conda packages for a target. */
#pragma once

#include "builder/sources/conda/channels.h"
#include "builder/sources/conda/matchspec.h"
#include "core/model/lock.h"

typedef struct {
    const char *platform;
    const char *glibc, *cuda; /* the versions of the virtual packages; NULL leaves one out */
    RequestedPackages requirements, constraints;
    VersionCaps caps;   /* each gives way to a requirement that it contradicts */
    TextList preferred; /* requirements to meet where that is possible; the earlier goes first */
    uint64_t exclude_newer; /* likewise, since conda-forge builds old versions again */
    bool without_pip;
} CondaProblem;

typedef VEC(const Record *) CondaSolution;

/* `*out` has each package after those it depends on. Fails with ERR_UNFIT if there is no solution,
 * and with ERR_INPUT on a malformed requirement. */
MUST_USE bool conda_resolve(Arena *arena, Channels *channels, const CondaProblem *problem,
                            CondaSolution *out, Err *err);
bool record_matches(const Record *record, const MatchSpec *spec);
const Record *conda_solution_find(const CondaSolution *solution, const char *name);
