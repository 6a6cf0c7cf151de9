/* From a request to a lock. */
#pragma once

#include "builder/context.h"
#include "builder/model/findings.h"
#include "builder/sources/pypi/wheel_builder.h"
#include "builder/verdict/verdict.h"
#include "core/model/lock.h"

typedef struct {
    const Request *request;
    const BuilderContext *context;
    const WheelBuilder *builder; /* may be NULL */
    LockedPackages kept;         /* an earlier lock's, to take again where they still fit */
    const char *kept_python;     /* likewise; may be NULL */
    LockedPackages kept_files;   /* likewise, its files that are no packages */
    HubModels kept_models;       /* likewise, for their commits */
    Amendments amendments;       /* what an earlier lock's bytes have called for */
} ResolveOptions;

/* `*out` lives in `arena`, and the memory that resolving took is given back. Fails with ERR_UNFIT
 * if no working set exists. */
MUST_USE bool resolve_lock(Arena *arena, const ResolveOptions *options, Lock *out, Err *err);
/* The name that the lock will have. Fails with ERR_INPUT, as resolving would, on a malformed
 * request. */
MUST_USE bool resolve_name(Arena *arena, const ResolveOptions *options, const char **out, Err *err);
/* The verdict that resolving starts from. Needs no network, and fails as verdict_for does. */
MUST_USE bool resolve_verdict(Arena *arena, const ResolveOptions *options, Verdict *out,
                              TextList *warnings, Err *err);
