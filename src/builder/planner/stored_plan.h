/* Plans each package by itself. The results wait on disk, so that memory does not grow with the
 * size of the bundle. */
#pragma once

#include "builder/binary/binary.h"
#include "builder/model/package_plan.h"
#include "builder/sources/fetch.h"
#include "core/catalog/system.h"
#include "core/model/lock.h"
#include "core/os/file.h"

/* A compiled file, a link, or a file that XLA needs. */
typedef struct {
    const char *path;
    const char *target;   /* link */
    const Binary *binary; /* compiled file */
    uint32_t content;     /* the start of its hash */
} Linkable;

/* One owner's share of the plan. */
typedef struct {
    const char *owner; /* for messages */
    Source sections[SECTION_COUNT];
    Source metadata;
    const char *repacked_member; /* NULL unless the unpacker has no codec for the pin's own file */
    Source repacked;
    uint64_t cost; /* roughly how long it takes to install, in no unit */
    TextList notices, warnings, scripts, variables;
    TextList modules; /* those at the top of site-packages */
    int precedence;   /* of two that own a path the higher wins, and then the later */
    VEC(Linkable) linkables;
} StoredPlan;

/* The indexes of the plans, each after those that it wins against. */
size_t *plans_by_precedence(Arena *arena, const StoredPlan *stored_plans, size_t count);

typedef struct {
    OsFile *file;
    Source content;
    OsMutex *mutex;
} PlanSpool;

/* The spool and all sources from it last as long as `arena`. */
MUST_USE bool plan_spool_open(Arena *arena, const char *folder, PlanSpool *out, Err *err);
MUST_USE bool plan_spool_append(PlanSpool *spool, Str bytes, Source *out, Err *err);
/* Checks the entries and stores them, filling in the sources of `stored`. Thread-safe. */
MUST_USE bool plan_spool_store(PlanSpool *spool, const PackagePlan *plan, StoredPlan *stored,
                               Err *err);

typedef struct {
    const Lock *lock;
    const TextList *paths; /* each pin's file in the cache */
    const Layout *layout;
    const SystemFacts *facts;
    const BuilderContext *context;
    PlanSpool *spool;
    const Fetch *fetch;                 /* which may still be going on */
    const struct PlanCache *plan_cache; /* may be NULL */
} PlanOptions;

/* Fills `stored_plans`, one for each pin, on all cores. */
MUST_USE bool plan_packages_as_fetched(Arena *arena, const PlanOptions *options,
                                       StoredPlan *stored_plans, Err *err);
