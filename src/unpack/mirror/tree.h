/* Changes a mirror. The whole tree is made anew beside it, from hard links, and swapped in. */
#pragma once

#include "core/bundle/member_reader.h"
#include "core/os/swap.h"
#include "unpack/mirror/index.h"

/* Zero is one that was never begun. */
typedef struct {
    Arena *arena;
    Console *console;
    OsTreeLock tree_lock;
    OsStage stage;
    bool exists;
    MirrorIndex old, contents;
} MirrorChange;

/* `folder` is absolute: a mirror, or else missing or empty. */
MUST_USE bool mirror_begin(Arena *arena, const char *folder, Console *console, MirrorChange *change,
                           Err *err);
/* Checks every byte. `*is_new` is false if it is there already. Fails with ERR_INTEGRITY if the
 * mirror has other bytes under one of its names. `entry` needs `file`, `stack` and `is_withheld`,
 * and is filled in. What the mirror has published before stays published. */
MUST_USE bool mirror_add(MirrorChange *change, Bundle *bundle, const Lock *lock,
                         MirrorBundle *entry, bool *is_new, Err *err);
/* By its file's name, with or without the ending, or its own. */
MUST_USE bool mirror_remove(MirrorChange *change, const char *name, Err *err);
MUST_USE bool mirror_commit(MirrorChange *change, Err *err);
void mirror_end(MirrorChange *change);
