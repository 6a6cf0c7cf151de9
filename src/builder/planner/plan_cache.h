/* Keeps each package's part of the plan in the cache, so that it is decoded only once. */
#pragma once

#include "builder/planner/stored_plan.h"
#include "core/bundle/keys.h"

/* A plan gets signed, and a cache may be shared, so each memo is sealed with a secret. */
typedef struct FragmentMemos {
    const Cache *cache;
    Digest maker; /* of all besides the package that decides its plan */
    Digest secret;
} FragmentMemos;

/* NULL if this program cannot read itself. `newer_catalog` may be NULL. */
const FragmentMemos *fragment_memos_new(Arena *arena, const Cache *cache, const SecretKey *key,
                                        const json_t *newer_catalog);
/* `*is_found` says whether `*out` was filled in, but for its owner and cost. Thread-safe. */
MUST_USE bool fragment_recall(Arena *arena, const PlanOrder *order, const Pin *pin, Fragment *out,
                              bool *is_found, Err *err);
/* One that does not use Python's folders then serves with any Python. Best effort. */
void fragment_remember(const PlanOrder *order, const Pin *pin, const Fragment *fragment,
                       bool uses_python);
