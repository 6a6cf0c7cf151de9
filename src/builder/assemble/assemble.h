/* From a lock to a signed bundle. */
#pragma once

#include "builder/assemble/update.h"
#include "builder/context.h"
#include "builder/model/package_plan.h"
#include "builder/signing/secret_key.h"
#include "builder/sources/pypi/wheel_builder.h"
#include "core/os/file.h"

typedef struct {
    Source unpacker;
    Source launchers[LAUNCHER_KINDS]; /* for Windows */
} TargetPrograms;

typedef struct {
    const Lock *lock;
    const BuilderContext *context;
    bool offline;
    const SecretKey *key;
    TargetPrograms programs;
    const WheelBuilder *builder; /* may be NULL */
    bool strict;                 /* the link check's warnings are errors */
    const OldBundle *since;      /* set for an update */
    int compact_level;           /* zero unless the bundle is to be compact */
    bool caches_plans;           /* only of use with a key that lasts */
} BuildOptions;

/* Downloads what the cache lacks, plans, and writes the bundle to `out`. `*manifest` lives in
 * `arena`. */
MUST_USE bool assemble_bundle(Arena *arena, const BuildOptions *options, RandomWriter out,
                              Manifest *manifest, Err *err);
