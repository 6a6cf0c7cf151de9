/* How much the cache holds, and making it hold less. */
#pragma once

#include "builder/cache/cache.h"
#include "core/base/map.h"

typedef struct {
    uint64_t files, bytes;
} Usage;

typedef struct {
    uint64_t unused_seconds; /* what was used more lately than this stays */
    Map kept;                /* and so do the files with these SHA-256s, in hex */
    bool dry_run;
} Pruning;

/* `pruning` may be NULL. Only what gapcrate put there is looked at. */
MUST_USE bool cache_survey(const Cache *cache, const Pruning *pruning, Usage *left, Usage *removed,
                           Err *err);
