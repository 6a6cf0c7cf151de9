/* Keeps each package's part of the plan in the cache, so that it is decoded only once. */
#pragma once

#include "builder/planner/stored_plan.h"
#include "builder/signing/secret_key.h"

/* A plan gets signed, and a cache may be shared, so each entry is sealed with a secret. */
typedef struct PlanCache {
    const Cache *cache;
    Digest maker; /* of all besides the package that decides its plan */
    Digest secret;
} PlanCache;

/* NULL if this program cannot read itself. */
const PlanCache *plan_cache_new(Arena *arena, const BuilderContext *context, const SecretKey *key);
/* `*is_found` says whether `*out` was filled in, but for its owner and cost. Thread-safe. */
MUST_USE bool plan_cache_load(Arena *arena, const PlanOptions *options,
                              const LockedPackage *package, StoredPlan *out, bool *is_found,
                              Err *err);
/* One that does not use Python's folders then serves with any Python. Best effort. */
void plan_cache_store(const PlanOptions *options, const LockedPackage *package,
                      const StoredPlan *stored, bool uses_python);
