/* Chooses wheels for a Python whose conda packages are already chosen. */
#pragma once

#include "builder/sources/pypi/finder.h"
#include "builder/sources/pypi/wheel_builder.h"
#include "core/model/lock.h"

/* A Python package that a conda package brings. */
typedef struct {
    const char *name; /* normalised */
    const char *conda_name;
    Str metadata;
    const char *asked_by; /* the user's conda requirement on it, for messages; may be NULL */
} CondaProject;

typedef VEC(CondaProject) CondaProjects;

/* A package for conda to supply at one version, after which the wheels must be resolved again. */
typedef struct {
    const char *conda_name, *version;
    const char *needed_by;
    const char *obstacle; /* why there is no wheel; NULL if conda had another version before */
} CondaHandover;

typedef struct {
    Python python;
    bool
        any_patch; /* only Python's series is known, so the result must do for each release of it */
    RequestedPackages requirements, constraints, overrides, sources;
    VersionCaps caps;
    Policy policy;
    LockedPackages
        kept; /* an earlier lock's, whose versions are taken again where they still fit */
    Finder *finder;
    const WheelBuilder *builder; /* may be NULL */
    CondaProjects provided;
    TextList known_names; /* to suggest for a project that no index has */
    /* The versions that conda could add or change to under that name. May be NULL. */
    bool (*conda_versions)(void *self, const char *conda_name, TextList *out, Err *err);
    void *self;
} WheelProblem;

typedef struct {
    VEC(CondaHandover) handovers; /* if there are any, the rest is of no use */
    LockedPackages packages;      /* sorted by name */
    TextList notes;
    TextList requires_python; /* of each wheel that has one */
    bool limits_provided;     /* also after a failure: a version of conda's was not wanted */
    bool passed_over_hash;    /* conda's package stands where a hash was listed */
} WheelSolution;

/* Fails with ERR_INPUT, naming where the requirement was written. A nameless one is called "local".
 */
MUST_USE bool requested_parse(Arena *arena, const RequestedPackage *requested, Requirement *out,
                              Err *err);
/* Fails with ERR_UNFIT if there is no solution, and with ERR_INPUT on a malformed requirement. */
MUST_USE bool wheels_resolve(Arena *arena, const WheelProblem *problem, WheelSolution *out,
                             Err *err);
