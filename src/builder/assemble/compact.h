/* Turns a plan over upstream packages into the same plan over their unpacked files. */
#pragma once

#include "builder/assemble/writer.h"
#include "builder/context.h"
#include "builder/planner/path_owners.h"

enum { COMPACT_LEVEL_USUAL = 7, COMPACT_LEVEL_MAX = 19 };

typedef struct {
    Source plan;
    const NewMembers *sources;  /* the members that its streams lie in */
    const TextList *kept_whole; /* those of them that stay as they are */
    PathOwners *installed;      /* for an update, the identities of the base's files; else NULL */
    int level;
    const BuilderContext *context;
} CompactOptions;

typedef struct {
    Source plan;
    NewMembers packs;
    TextList left_out; /* the packs that would hold what the base has */
} Compacted;

/* `*out` lives in `arena`, and takes the environment's size in the scratch folder until then. */
MUST_USE bool compact_plan(Arena *arena, const CompactOptions *options, Compacted *out, Err *err);
