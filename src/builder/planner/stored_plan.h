/* Plans each package by itself. The results wait on disk, so that memory does not grow with the
 * size of the bundle. */
#pragma once

#include "builder/binary/binary.h"
#include "builder/cache/cache.h"
#include "builder/model/package_plan.h"
#include "builder/sources/fetch.h"
#include "builder/sources/nvidia/toolkit_layout.h"
#include "core/catalog/system.h"
#include "core/model/lock.h"
#include "core/os/file.h"

/* A compiled file, a link, or a file that XLA needs. */
typedef struct {
    const char *path;
    const char *target;   /* link */
    const Binary *binary; /* compiled file */
} Linkable;

/* One owner's share of the plan. */
typedef struct {
    const char *owner; /* for messages */
    Source sections[SECTION_COUNT];
    Source metadata;
    const char *repacked_member; /* NULL unless the unpacker has no codec for the pin's own file */
    Source repacked;
    uint64_t cost; /* roughly how long it takes to install, in no unit */
    TextList notices, warnings;
    VEC(Linkable) linkables;
} Fragment;

typedef struct {
    const char *folder;
    OsFile *file;
    Source content;
    OsMutex *mutex;
} Spool;

/* The spool and all sources from it last as long as `arena`. */
MUST_USE bool spool_open(Arena *arena, const char *folder, Spool *out, Err *err);
MUST_USE bool spool_append(Spool *spool, Str bytes, Source *out, Err *err);
/* Checks the entries and stores them, filling in the fragment's sources. Thread-safe. */
MUST_USE bool spool_store(Spool *spool, const PackagePlan *plan, Fragment *fragment, Err *err);

typedef struct {
    const Lock *lock;
    const TextList *paths; /* each pin's file in the cache */
    const Layout *layout;
    const SystemFacts *facts;
    const ToolkitLayout *toolkit;
    const Cache *cache;
    Spool *spool;
    const Fetch *fetch;                /* which may still be going on */
    const struct FragmentMemos *memos; /* may be NULL */
} PlanOrder;

/* Fills `fragments`, one for each pin, on all cores. */
MUST_USE bool fragments_plan(Arena *arena, const PlanOrder *order, Fragment *fragments, Err *err);
