/* Where two folders cannot be exchanged in one step, the journal is a name: a tree called "next" is
 * whole, and is to be moved in if the place is empty, and dropped if it is not. The one called
 * "older" is likewise to become "previous". One called "moved" is the tree itself, and is never
 * dropped. */
#include "core/os/swap.h"

#include "core/base/path.h"
#include "core/os/platform.h"
#include "core/os/process.h"
#include "core/os/thread.h"

#define NEXT_ROLE "next"
#define OLDER_ROLE "older"
#define MOVED_ROLE "moved"
#define IN_USE_HINT                                                                                \
    N_("close Python, Jupyter, and any editor, terminal or Explorer window that is in that "       \
       "folder, and try again; nothing was changed")

const char *os_previous_tree(Arena *arena, const char *tree) {
    return sibling_named(arena, tree, "previous");
}

/* It first takes the name of a stage, which the next run would remove. */
void os_discard_tree(const char *path, const char *tree) {
    AUTO(arena_free) Arena scratch = {0};
    const char *waste = sibling_new(&scratch, tree, STAGE_ROLE);
    if (os_lstat(path).kind == OS_DIRECTORY && platform_move_dir(path, waste))
        os_remove_tree(waste);
}

bool os_remove_previous_tree(const char *tree, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *previous = os_previous_tree(&scratch, tree);
    os_discard_tree(previous, tree);
    if (os_lstat(previous).kind == OS_DIRECTORY)
        return platform_fail(err, N_("cannot remove"), previous);
    siblings_remove_abandoned(tree, STAGE_ROLE);
    return true;
}

static bool settle(const char *tree, const char *role, const char *place, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *waiting = sibling_named(&scratch, tree, role);
    if (os_lstat(waiting).kind == OS_DIRECTORY && os_lstat(place).kind == OS_MISSING)
        return platform_move_dir(waiting, place) ||
               platform_fail(err, N_("cannot put back"), place);
    os_discard_tree(waiting, tree);
    return true;
}

static bool put_back(const char *tree, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *moved = sibling_named(&scratch, tree, MOVED_ROLE);
    if (os_lstat(moved).kind != OS_DIRECTORY || platform_move_dir(moved, tree))
        return true;
    platform_fail(err, N_("cannot put back"), tree);
    return err_hint(err, "its files are in '%s'; rename that folder to its earlier name", moved);
}

const char *os_withdrawn_tree(Arena *arena, const char *tree) {
    return sibling_named(arena, tree, "withdrawn");
}

/* The mark is empty unless the tree replaces another. */
bool os_stage_put_on_trial(const OsStage *stage, OsStageGoal goal, Err *err) {
    Str content = goal == OS_STAGE_SWAP ? STR("replaces\n") : STR("");
    return os_stage_write(stage, OS_TRIAL_MARK, OS_MODE_PLAIN, source_over(&content), err);
}

bool os_is_on_trial(const char *tree) {
    AUTO(arena_free) Arena scratch = {0};
    return os_lstat(path_join(&scratch, tree, OS_TRIAL_MARK)).kind == OS_FILE;
}

bool os_trial_accept(const char *tree, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    os_remove_file(path_join(&scratch, tree, OS_TRIAL_MARK));
    if (os_is_on_trial(tree))
        return platform_fail(err, N_("cannot remove"), path_join(&scratch, tree, OS_TRIAL_MARK));
    os_discard_tree(sibling_named(&scratch, tree, OLDER_ROLE), tree);
    return true;
}

bool os_trial_withdraw(const char *tree, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *withdrawn = os_withdrawn_tree(&scratch, tree),
               *previous = os_previous_tree(&scratch, tree);
    if (os_is_on_trial(tree) && !platform_move_dir(tree, withdrawn))
        return platform_fail(err, N_("cannot withdraw"), tree);
    bool replaced = os_lstat(path_join(&scratch, withdrawn, OS_TRIAL_MARK)).size > 0;
    if (replaced && os_lstat(tree).kind == OS_MISSING && !platform_move_dir(previous, tree))
        return platform_fail(err, N_("cannot put back"), tree);
    return settle(tree, OLDER_ROLE, previous, err);
}

bool os_tree_lock(OsTreeLock *tree_lock, const char *tree, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    if (!platform_hold(&tree_lock->lock, sibling_named(&scratch, tree, "lock"), err))
        return false;
    if (!os_file_is_open(&tree_lock->lock)) {
        err_set(err, ERR_OTHER, "another gapcrate is changing '%s'", tree);
        return err_hint(err, "wait until it has ended, and try again");
    }
    return put_back(tree, err) && settle(tree, NEXT_ROLE, tree, err) &&
           os_trial_withdraw(tree, err);
}

void os_tree_unlock(OsTreeLock *tree_lock) { platform_release(&tree_lock->lock); }

void os_swap_recover(const char *tree) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(os_tree_unlock) OsTreeLock tree_lock = {0};
    Err ignored;
    if ((os_is_on_trial(tree) || os_is_on_trial(os_withdrawn_tree(&scratch, tree)) ||
         os_lstat(sibling_named(&scratch, tree, MOVED_ROLE)).kind == OS_DIRECTORY ||
         os_lstat(sibling_named(&scratch, tree, NEXT_ROLE)).kind == OS_DIRECTORY ||
         os_lstat(sibling_named(&scratch, tree, OLDER_ROLE)).kind == OS_DIRECTORY) &&
        !os_tree_lock(&tree_lock, tree, &ignored))
        return;
}

bool os_check_unused(const char *tree, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    TextList programs = os_programs_holding(&scratch, tree);
    if (programs.len == 0)
        return true;
    err_set(err, ERR_OTHER, "'%s' is in use by %s", tree, msg_join(&scratch, &programs, ", "));
    return err_hint(err, "%s", IN_USE_HINT);
}

static bool fail_to_move(const char *failure, const char *tree, Err *err) {
    platform_fail(err, failure, tree);
    if (os_check_unused(tree, err) && !err->hint[0])
        err_hint(err, "it may be in use: %s", IN_USE_HINT);
    return false;
}

bool os_check_movable(const char *tree, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *aside = sibling_named(&scratch, tree, MOVED_ROLE);
    return (platform_move_dir(tree, aside) || fail_to_move(N_("cannot remove"), tree, err)) &&
           put_back(tree, err);
}

/* Nothing has the name `previous`. After a failure the stage is where it was. */
static bool swap(const OsStage *stage, const char *previous, const char *next, Err *err) {
    const char *tree = stage->destination;
    if (!platform_move_dir(stage->path, previous))
        return platform_fail(err, N_("cannot move the finished tree to"), previous);
    if (platform_exchange(previous, tree))
        return true;
    if (!platform_move_dir(previous, next)) {
        platform_fail(err, N_("cannot move the finished tree to"), next);
        platform_move_dir(previous, stage->path);
        return false;
    }
    bool is_aside = platform_move_dir(tree, previous);
    if (is_aside && platform_move_dir(next, tree))
        return true;
    fail_to_move(N_("cannot replace"), tree, err);
    /* Should even this fail, "next" stays for the next run to move in. */
    if (!is_aside || platform_move_dir(previous, tree))
        platform_move_dir(next, stage->path);
    return false;
}

bool os_stage_swap(OsStage *stage, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *tree = stage->destination, *previous = os_previous_tree(&scratch, tree);
    const char *older = sibling_named(&scratch, tree, OLDER_ROLE);
    bool has_older = os_lstat(previous).kind != OS_MISSING;
    if (!os_stage_finish(stage, err) || !os_keep_going(err) || !os_check_unused(tree, err))
        return false;
    if (has_older && !platform_move_dir(previous, older))
        return fail_to_move(N_("cannot replace"), previous, err);
    if (!swap(stage, previous, sibling_named(&scratch, tree, NEXT_ROLE), err)) {
        if (has_older)
            platform_move_dir(older, previous);
        return false;
    }
    if (!os_is_on_trial(tree))
        os_discard_tree(older, tree);
    stage_end(stage);
    return true;
}
