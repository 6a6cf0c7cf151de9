/* What conda's link scripts did to a prefix. It counts as installed. */
#pragma once

#include "unpack/install/receipt.h"

/* By path, what the scripts left there. Empty if they did nothing. */
Map script_effects_load(Arena *arena, const char *root);
/* Whether they touched `path`, and it is still as they left it. */
bool script_effects_match(const Map *effects, const char *root, const char *path);

/* The prefix before the scripts, without the folders that the user added. */
typedef struct {
    Map state_by_path;
    TextList paths;
} TreeSnapshot;

MUST_USE bool script_effects_begin(Arena *arena, const char *prefix, const Manifest *manifest,
                                   TreeSnapshot *out, Err *err);
/* Records in the receipt all that differs from the snapshot. */
MUST_USE bool script_effects_record(const char *prefix, const TreeSnapshot *before, Err *err);
