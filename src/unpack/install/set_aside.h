/* The one place in a prefix for what a command had to move out of the way. There it counts as the
 * user's own, so no later command removes it. */
#pragma once

#include "unpack/install/inventory.h"

#define SET_ASIDE_FOLDER "set-aside"

/* What was set aside from one tree. */
typedef struct {
    const char *folder; /* within the prefix, such as "set-aside/3-rollback"; NULL for nothing */
    TextList paths;     /* within that folder, as they were within the tree */
    TextList names;     /* for a message */
} SetAside;

/* Fails with ERR_INPUT if something else has that folder's name. `next` may be NULL. */
MUST_USE bool set_aside_check(const char *prefix, const TreeIndex *next, Err *err);

typedef struct {
    const char *root; /* of the tree that they are in */
    TreeEntries files;
    const char *reason; /* goes into the folder's name */
    bool are_leaving;   /* the originals will be removed, so hard links do for copies */
} SetAsideRequest;

/* Puts them in a new folder of the stage, and sets `out->folder`. */
MUST_USE bool set_aside_in_stage(Arena *arena, OsStage *stage, const SetAsideRequest *request,
                                 SetAside *out, Err *err);
/* For a stage that is not swapped in: moves that folder to the prefix, after os_stage_finish. */
MUST_USE bool set_aside_publish(const OsStage *stage, const SetAside *aside, Err *err);
