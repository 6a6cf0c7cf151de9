/* From a lock to a signed bundle. */
#pragma once

#include "builder/assemble/update.h"
#include "builder/context.h"
#include "builder/model/findings.h"
#include "builder/model/package_plan.h"
#include "builder/planner/stored_plan.h"
#include "builder/signing/secret_key.h"
#include "builder/sources/pypi/wheel_builder.h"
#include "core/catalog/catalog.h"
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
    TextList gpu_packages;       /* those that must have GPU code */
    const OldBundle *since;      /* set for an update */
    int compact_level;           /* zero unless the bundle is to be compact */
    const char *output_folder;   /* to check for room; may be NULL */
    bool caches_plans;           /* only of use with a key that lasts */
} BuildOptions;

/* A lock whose packages have been downloaded, planned and judged. */
typedef struct {
    TextList paths;
    StoredPlan *stored_plans; /* one more than the pins: gapcrate's own, which wins any clash */
    SystemFacts facts;
    Catalog catalog;
    Layout layout;
    PlanSpool spool;
    Manifest manifest;
    size_t package_variables;
    Findings findings; /* for the caller to conclude */
} Survey;

/* Downloads what the cache lacks. `*out` lives in `arena`, and must not be moved. */
MUST_USE bool survey_lock(Arena *arena, const BuildOptions *options, Survey *out, Err *err);
/* Adds gapcrate's own files, and joins the plans. That completes the manifest's needs and warnings.
 */
MUST_USE bool survey_finish_plan(Arena *arena, const BuildOptions *options, Survey *survey,
                                 Source *out, Err *err);
/* Writes the bundle to `out`, and completes the survey's manifest. */
MUST_USE bool assemble_bundle(Arena *arena, const BuildOptions *options, Survey *survey,
                              RandomWriter out, Err *err);
