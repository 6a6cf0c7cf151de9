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
} Provided;

typedef VEC(Provided) ProvidedList;

/* A package for conda to supply at one version, after which the wheels must be resolved again. */
typedef struct {
    const char *conda_name, *version;
    const char *needed_by;
    const char *obstacle; /* why there is no wheel; NULL if conda had another version before */
} Handover;

typedef struct {
    Python python;
    bool
        any_patch; /* only Python's series is known, so the result must do for each release of it */
    Wants wants, constraints, overrides;
    Caps caps;
    Policy policy;
    Pins kept; /* an earlier lock's, whose versions are taken again where they still fit */
    Finder *finder;
    const Builder *builder; /* may be NULL */
    ProvidedList provided;
    TextList known_names; /* to suggest for a project that no index has */
    /* The versions that conda could add or change to under that name. May be NULL. */
    bool (*conda_versions)(void *context, const char *conda_name, TextList *out, Err *err);
    void *context;
} WheelProblem;

typedef struct {
    VEC(Handover) handovers; /* if there are any, the rest is of no use */
    Pins pins;               /* sorted by name */
    TextList notes;
    TextList requires_python; /* of each wheel that has one */
    bool limits_provided;     /* also after a failure: a version of conda's was not wanted */
    bool passed_over_hash;    /* conda's package stands where a hash was listed */
} WheelSolution;

/* Fails with ERR_INPUT, naming where the want was written. A nameless one is called "local". */
MUST_USE bool want_parse(Arena *arena, const Want *want, Requirement *out, Err *err);
/* Fails with ERR_UNFIT if there is no solution, and with ERR_INPUT on a malformed requirement. */
MUST_USE bool wheels_resolve(Arena *arena, const WheelProblem *problem, WheelSolution *out,
                             Err *err);
