/* The tree that a prefix had before its last replacement. Users and their running jobs can still
 * write in it, so the prefix keeps a note of what was saved from it, and in which state. */
#pragma once

#include "unpack/install/handover.h"

typedef struct {
    bool has_receipt;
    Receipt receipt;
    Inventory inventory; /* empty if there is no such tree */
    Map note;
    PathMap restored; /* what a rollback takes from it */
} Previous;

/* Also checks that it could be removed. */
MUST_USE bool previous_open(Arena *arena, const char *prefix, AuditScope scope, Console *console,
                            Previous *out, Err *err);
/* The user's files that only this tree has. */
TreeEntries previous_unsaved(Arena *arena, const Previous *previous, const Inventory *current);
/* Fills the stage for a rollback. What was taken along from this tree is left out, since the user
 * may have changed or deleted it since. */
MUST_USE bool previous_restore(Arena *arena, Previous *previous, const Inventory *current,
                               OsStage *stage, TreeIndex *out, Err *err);
/* For the tree that is about to become the previous one. Call it before the files are saved. */
MUST_USE bool previous_write_note(const OsStage *stage, const Handover *handover, Err *err);
