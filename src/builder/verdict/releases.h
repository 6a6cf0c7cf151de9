/* The verdict on each release of one framework, for people to compare. */
#pragma once

#include "builder/verdict/verdict.h"

typedef struct {
    const Release *release;
    bool is_refused, is_recommended;
    Status status;
    /* Of the build that is taken, or that comes nearest to working. Each may be NULL. */
    const char *cuda, *cudnn, *driver;
    const char *variant; /* as in a Verdict */
    const char *refusal; /* as `plan` gives it, or NULL */
    TextList warnings;   /* likewise */
    TextList remarks;    /* the same in a few words */
} ReleaseVerdict;

typedef VEC(ReleaseVerdict) ReleaseVerdicts;

typedef struct {
    const Catalog *catalog;
    const json_t *newer_catalog;
    const Target *target;
    Machine machine;
    bool strict;
} ReleaseSetting;

/* Those that `spec` leaves open, newest first. The recommended one is that which verdict_for takes.
 * `*out` lives in `arena`. Fails with ERR_INPUT. */
MUST_USE bool releases_judge(Arena *arena, const ReleaseSetting *setting, const StackSpec *spec,
                             ReleaseVerdicts *out, Err *err);
