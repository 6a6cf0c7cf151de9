/* Whether this machine's driver and cards can run a bundle. */
#pragma once

#include "core/model/manifest.h"
#include "core/os/console.h"
#include "unpack/host/probe.h"

typedef struct {
    bool wants_newer; /* there is a card, and its driver is missing or older than the stack's own */
    const char *version; /* NULL if there is none */
    Cards cards;         /* empty if no driver could name them */
} DriverState;

/* A fault stops an install, and a doubt is a warning. */
typedef struct {
    TextList faults, doubts;
} GpuFindings;

/* Adds what is wrong with the stack on that machine, and gives the fit of its driver alone. */
Fit gpu_judge(Arena *arena, const CardTable *table, const Stack *stack, const Probe *probe,
              GpuFindings *findings);

/* Fails with ERR_UNFIT if the driver is too old or no card fits. Doubts, and a GPU that is missing
 * or cannot be asked, are warnings. Looks at nothing for a stack that uses no GPU. `*driver` lives
 * in `arena`. */
MUST_USE bool gpu_check(Arena *arena, const Manifest *manifest, Console *console,
                        DriverState *driver, Err *err);
