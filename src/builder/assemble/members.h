/* What goes into a bundle after its manifest, in order. */
#pragma once

#include "builder/assemble/assemble.h"
#include "builder/assemble/writer.h"
#include "builder/planner/stored_plan.h"

typedef struct {
    const Lock *lock;
    const TextList *paths;          /* of each pin's file */
    const StoredPlan *stored_plans; /* of each pin */
    Source plan;
    const TargetPrograms *programs;
    const NewMembers *packs; /* for a compact bundle; otherwise NULL */
    TextList kept_whole;     /* the members that it has besides */
} BundleInputs;

extern const char *const launcher_members[LAUNCHER_KINDS];

/* Those that a plan's streams can lie in: packages, what was repacked, and the launchers. */
NewMembers members_of_streams(Arena *arena, const BundleInputs *inputs);
/* Leaves out those of the manifest's base. Also sets the hashes that the manifest keeps of the plan
 * and of SHA256SUMS. */
MUST_USE bool members_list(Arena *arena, const BundleInputs *inputs, Manifest *manifest,
                           NewMembers *out, Err *err);
