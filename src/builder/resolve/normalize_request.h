/* What a request comes to once its requirements are read: a framework named among them is still the
 * stack's, and gets its CUDA and caps. */
#pragma once

#include "builder/resolve/wheel_framework.h"
#include "builder/sources/conda/matchspec.h"
#include "builder/verdict/verdict.h"

typedef struct {
    const char *name;
    StackSpec stack;
    StackSpecs others; /* the frameworks beside the stack's own */
    TextList names;    /* of the packages that are asked for, but for TensorFlow */
    RequestedPackages
        framework_limits; /* specifiers with no name, since the catalog picks the project */
    RequestedPackages framework_extras; /* likewise, each in its brackets */
    RequestedPackages pip, conda;
    bool is_export;
    bool framework_awaits_python; /* its marker asks about a Python that is not named */
    TextList preferred;           /* conda's exact versions of what went into the stack */
    MatchSpec python;             /* as conda is asked for it; empty if it is not */
    const char *python_origin;
    const char *conda_cuda; /* the CUDA that conda's packages are meant for, or NULL */
    const RequestedPackage
        *conda_framework; /* the one that is taken from the index instead, or NULL */
    TextList notes;
} NormalizedRequest;

/* What an earlier reading showed. */
typedef struct {
    bool keeps_conda_framework;
    const char *python; /* the series to take, where none is named; may be NULL */
    FoundFramework found;
} RequestHints;

/* Fails with ERR_INPUT, before anything is fetched, if a requirement is malformed. */
MUST_USE bool request_normalize(Arena *arena, const Catalog *catalog, const Request *request,
                                RequestHints hints, NormalizedRequest *out, Err *err);
