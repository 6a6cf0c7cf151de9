/* Puts a stage in the place of a tree that exists, which is kept beside it as the previous one. */
#pragma once

#include "core/os/dir.h"

/* The right to change the tree at one absolute path. Zero is one that was never taken. */
typedef struct {
    OsFile lock;
} OsTreeLock;

/* Fails with ERR_OTHER if another run has it. Also finishes or undoes a swap that was cut off. */
MUST_USE bool os_tree_lock(OsTreeLock *tree_lock, const char *tree, Err *err);
void os_tree_unlock(OsTreeLock *tree_lock);
/* Only the latter, for those who will read the tree. Best effort. */
void os_swap_recover(const char *tree);

/* Fails with ERR_OTHER, naming them, if programs run from the tree and so keep it from moving. */
MUST_USE bool os_check_unused(const char *tree, Err *err);
/* Needs the tree lock. The same, by trial, which also finds holders that cannot be named. */
MUST_USE bool os_check_movable(const char *tree, Err *err);
const char *os_previous_tree(Arena *arena, const char *tree);
/* Needs the tree lock. Keeps access as os_stage_finish does. An older previous tree is removed.
 * After a failure, all is as it was. */
MUST_USE bool os_stage_swap(OsStage *stage, Err *err);

/* A tree with this file has taken its place, but is still on trial. Until it is accepted, an older
 * previous tree is kept too, and whoever takes the tree lock withdraws it. */
#define OS_TRIAL_MARK ".gapcrate/trial"

MUST_USE bool os_stage_put_on_trial(const OsStage *stage, OsStageGoal goal, Err *err);
bool os_is_on_trial(const char *tree);
/* Both need the tree lock. The latter puts back what was there, and moves the tree to the path that
 * os_withdrawn_tree gives. */
MUST_USE bool os_trial_accept(const char *tree, Err *err);
MUST_USE bool os_trial_withdraw(const char *tree, Err *err);
const char *os_withdrawn_tree(Arena *arena, const char *tree);

/* Removes a folder in or beside `tree`, so that no half of it is ever under its name. Best effort.
 */
void os_discard_tree(const char *path, const char *tree);
MUST_USE bool os_remove_previous_tree(const char *tree, Err *err);
