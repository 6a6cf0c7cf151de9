/* Runs assets/smoke_test.py in a prefix's Python, and reads what each of its steps reported. */
#pragma once

#include "core/base/map.h"
#include "core/model/json.h"

typedef struct {
    const char *prefix, *python;
    const char *module; /* NULL for whichever framework is installed */
    bool use_gpu;
    TextList libraries;     /* file names to locate once the framework is imported */
    TextList gpu_libraries; /* patterns of other names that are of interest */
    uint64_t seconds;
    TextList imports; /* modules to try, each in a process of its own */
} SmokeTestOptions;

/* Zero is a trial in which no step was reached. */
typedef struct {
    json_t *steps;
    const char *broken_step; /* the one that crashed or hung, or NULL */
    const char *ending;      /* how, as a clause */
    bool hung;
    Map logs; /* each step's output */
} SmokeTest;

/* A Python that does not start breaks the step "python". Fails only after Ctrl-C. */
MUST_USE bool smoke_test_run(Arena *arena, const SmokeTestOptions *options, SmokeTest *out,
                             Err *err);
/* NULL if the step was not reached, or failed. */
json_t *smoke_test_facts(const SmokeTest *smoke_test, const char *step);
/* The exception, crash or hang; NULL if the step was not reached, or succeeded. */
const char *smoke_test_failure(const SmokeTest *smoke_test, const char *step);
Str smoke_test_log(const SmokeTest *smoke_test, const char *step);
