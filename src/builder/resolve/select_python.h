/* Where the user names no Python or no glibc, finds those that their pins have wheels for. */
#pragma once

#include "builder/sources/pypi/resolve.h"

typedef struct {
    TextList pythons; /* in order of preference */
    RequestedPackages conditions;
    bool glibc_is_open; /* it may be raised */
} PythonChoices;

typedef struct {
    const char *python; /* one of the choices */
    const char *glibc;
    const char *glibc_for; /* the requirement that raised it, or NULL */
} PythonSelection;

/* `problem` has all but its Python's version. */
MUST_USE bool select_python(Arena *arena, const WheelProblem *problem, const PythonChoices *choices,
                            PythonSelection *out, Err *err);
/* A series stands for its latest release. */
const char *python_full_version(Arena *arena, const char *python);
/* Fails with ERR_UNFIT, naming the first of the markers that does not hold. */
MUST_USE bool python_check_conditions(const RequestedPackages *conditions, const Python *python,
                                      Err *err);
