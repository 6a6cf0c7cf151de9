/* Changes to a prefix that is installed. None loses what a user has written, in it or in its
 * previous tree. Each needs the tree lock on `prefix`, which is absolute, and its receipt. */
#pragma once

#include "core/os/console.h"
#include "core/os/swap.h"
#include "unpack/install/set_aside.h"

typedef struct {
    TextList added;     /* the user's files that keep their place, without their folders */
    TextList changed;   /* installed files that were changed since */
    SetAside set_aside; /* from the prefix */
    SetAside rescued;   /* from the previous tree, which was then removed */
} UserFiles;

/* Finds what would stop prefix_replace whatever the stage holds, before one is filled. `*out` is of
 * AUDIT_METADATA. */
MUST_USE bool prefix_check_replaceable(Arena *arena, const char *prefix, const Receipt *receipt,
                                       Console *console, Inventory *out, Err *err);
/* Makes the checks of prefix_replace, and lists the files as it would. It writes nothing. */
MUST_USE bool prefix_preview(Arena *arena, const char *prefix, const Receipt *receipt,
                             const TreeIndex *next, UserFiles *out, Err *err);
/* Gives the user's files to a stage that holds `next`, and swaps it in. */
MUST_USE bool prefix_replace(Arena *arena, OsStage *stage, const Receipt *receipt,
                             const TreeIndex *next, UserFiles *out, Err *err);
/* Replaces it with the previous tree, whose receipt becomes `*restored`. */
MUST_USE bool prefix_roll_back(Arena *arena, const char *prefix, const Receipt *receipt,
                               Console *console, Receipt *restored, UserFiles *out, Err *err);
/* Leaves only the user's files. If it is cut off, running it again finishes. */
MUST_USE bool prefix_uninstall(Arena *arena, const char *prefix, const Receipt *receipt,
                               UserFiles *out, Err *err);
