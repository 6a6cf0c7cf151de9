/* From a request to a lock. */
#pragma once

#include "builder/config/network.h"
#include "builder/sources/pypi/wheel_builder.h"
#include "builder/verdict/verdict.h"
#include "core/model/lock.h"

typedef struct {
    const Request *request;
    const Network *network;
    const Builder *builder;  /* may be NULL */
    Pins kept;               /* an earlier lock's, to take again where they still fit */
    const char *kept_python; /* likewise; may be NULL */
    Pins kept_cargo;         /* likewise, its files that are no packages */
} ResolveOrder;

/* `*out` lives in `arena`, and the memory that resolving took is given back. Fails with ERR_UNFIT
 * if no working set exists. */
MUST_USE bool compile_resolve(Arena *arena, const ResolveOrder *order, Lock *out, Err *err);
/* The name that the lock will have. Fails with ERR_INPUT, as resolving would, on a malformed
 * request. */
MUST_USE bool compile_name(Arena *arena, const Request *request, const char **out, Err *err);
/* The verdict that resolving starts from. Needs no network, and fails as verdict_for does. */
MUST_USE bool compile_verdict(Arena *arena, const Request *request, Verdict *out,
                              TextList *warnings, Err *err);
