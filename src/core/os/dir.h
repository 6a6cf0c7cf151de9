/* Folders, and trees that are built out of sight and then appear whole. */
#pragma once

#include "core/base/map.h"
#include "core/os/file.h"

MUST_USE bool os_make_dirs(const char *path, Err *err);
/* Best effort; follows no link, and enters no mount point. */
void os_remove_tree(const char *path);
bool os_remove_empty_dir(const char *path);
/* `path` is absolute. */
bool os_is_mount_point(const char *path);
/* The names in a folder, sorted. */
MUST_USE bool os_list_dir(Arena *arena, const char *path, TextList *names, Err *err);
/* NULL if `path` is no link. */
const char *os_read_link(Arena *arena, const char *path);
/* A path as a user typed it, with the forward slashes that all our code expects. */
const char *os_plain_path(Arena *arena, const char *typed);
/* What follows `folder` in `path`, which is "" for the folder itself; NULL if it lies elsewhere.
 * Both are absolute, and are compared as the system does. */
const char *os_path_within(const char *path, const char *folder);
/* Absolute, with "~" expanded and links resolved as far as the path exists. */
const char *os_absolute_path(Arena *arena, const char *path);
/* `path` itself, or the nearest folder above it that exists. `path` is absolute. */
const char *os_existing_ancestor(Arena *arena, const char *path);
MUST_USE bool os_free_bytes(const char *folder, uint64_t *out, Err *err);

/* A private folder beside its destination. Zero is one that was never begun. */
typedef struct {
    Arena arena;
    intptr_t handle;
    const char *path, *destination;
    const char *first_existing; /* the folders below it were made for the destination */
    Map origins; /* by path, where each thing came from that was taken or copied in */
} OsStage;

/* Whether the destination must be missing or an empty folder, or is a tree for os_stage_swap. */
typedef enum { OS_STAGE_NEW, OS_STAGE_SWAP } OsStageGoal;

/* Checks, writing nothing, that a tree could take the absolute path `destination`: it is no mount
 * point, and its parent can be written. Fails with ERR_INPUT. */
MUST_USE bool os_stage_check(const char *destination, OsStageGoal goal, Err *err);
/* Also removes the stages that killed runs left for the same destination. */
MUST_USE bool os_stage_begin(OsStage *stage, const char *destination, OsStageGoal goal, Err *err);

/* Paths are relative and have passed path_check. Missing parents are made, and nothing that exists
 * is replaced. Make links last: only os_stage_link guards against a parent that is a link. */
MUST_USE bool os_stage_file(const OsStage *stage, const char *path, OsMode mode, OsFile *out,
                            Err *err);
MUST_USE bool os_stage_write(const OsStage *stage, const char *path, OsMode mode, Source content,
                             Err *err);
MUST_USE bool os_stage_dir(const OsStage *stage, const char *path, Err *err);
MUST_USE bool os_stage_link(const OsStage *stage, const char *path, const char *target, Err *err);

/* Fails as os_stage_link would where the file system has no symbolic links. */
MUST_USE bool os_stage_try_link(const OsStage *stage, Err *err);

/* Gives `path` what is at `from`, with its access: a file as a hard link or else a copy, a link, or
 * a folder without its content. For one thread at a time. */
MUST_USE bool os_stage_take(OsStage *stage, const char *from, const char *path, Err *err);
/* The same, but writing to one file never changes the other. */
MUST_USE bool os_stage_copy(OsStage *stage, const char *from, const char *path, Err *err);
/* Has os_stage_finish leave a file's access as it is. */
void os_stage_keep_access(OsStage *stage, const char *path);
/* Has os_stage_finish treat such a path as one that was written. */
void os_stage_reset_access(OsStage *stage, const char *path);

/* For a stage whose destination is a tree. Gives each thing that was written the access of what it
 * replaces there, or else of the folder that it joins, and flushes it to disk. */
MUST_USE bool os_stage_finish(const OsStage *stage, Err *err);
/* Flushes the tree to disk and renames it. */
MUST_USE bool os_stage_commit(OsStage *stage, Err *err);
/* Removes all that an uncommitted stage made. */
void os_stage_discard(OsStage *stage);
