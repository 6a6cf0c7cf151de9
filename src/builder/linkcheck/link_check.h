/* Judges a lock by the bytes of its compiled files. docs/reference/link-check.md gives the rules.
 */
#pragma once

#include "builder/model/findings.h"
#include "builder/planner/linkage.h"
#include "core/catalog/catalog.h"
#include "core/model/manifest.h"

typedef struct {
    const Lock *lock;
    StoredPlan *stored_plans; /* one for each pin; clashes set their precedence */
    const SystemFacts *facts;
    const Catalog *catalog;
    const json_t *newer_catalog;
    TextList gpu_packages; /* those that must have GPU code */
} LinkCheckOptions;

/* Adds to the manifest what the files ask of the target. Fails with ERR_UNFIT if Python or the
 * framework could not start or use the GPU there; any other fault is a finding. */
MUST_USE bool link_check(Arena *arena, const LinkCheckOptions *options, Manifest *manifest,
                         Findings *findings, Err *err);
