/* What is the same for access on every platform. */
#include "core/os/access.h"

#include "core/base/path.h"
#include "core/os/platform.h"
#include "core/os/thread.h"

bool os_is_private(const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    for (path = os_absolute_path(&scratch, path); strchr(path, '/') && path[1];
         path = path_parent(&scratch, path))
        if (os_stat(path).is_private)
            return true;
    return false;
}

typedef struct {
    Arena *arena;
    bool is_taken_over;
    const char *other_owner, *other_group; /* the first path of each kind */
} TreeCheck;

static bool check_entry(TreeCheck *check, const char *path, Err *err) {
    Rights rights = platform_rights(path);
    if (!rights.can_remove) {
        err_set(err, ERR_OTHER,
                "you have no permission to remove '%s', so the old files would be left behind",
                path);
        return err_hint(err, "ask the owner of its folder to remove it, or to let you write "
                             "there; nothing was changed");
    }
    if (check->is_taken_over && !rights.can_read) {
        err_set(err, ERR_OTHER, "you have no permission to read '%s', so it cannot be kept", path);
        return err_hint(err, "ask its owner to move it away, or to let you read it; nothing was "
                             "changed");
    }
    if (!rights.can_keep_owner && !check->other_owner)
        check->other_owner = str_copy(check->arena, str_from(path));
    if (!rights.can_keep_group && !check->other_group)
        check->other_group = str_copy(check->arena, str_from(path));
    return true;
}

static bool check_tree(TreeCheck *check, const char *path, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    TextList names = {0};
    OsKind kind = os_lstat(path).kind;
    if (kind == OS_MISSING)
        return true;
    if (!check_entry(check, path, err))
        return false;
    if (kind == OS_DIRECTORY && !(os_keep_going(err) && os_list_dir(&scratch, path, &names, err)))
        return false;
    for (size_t i = 0; i < names.len; i++)
        if (!check_tree(check, path_join(&scratch, path, names.items[i]), err))
            return false;
    return true;
}

bool os_check_removable(const char *tree, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    return check_tree(&(TreeCheck){.arena = &scratch}, tree, err);
}

bool os_check_replaceable(const char *tree, Console *console, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    TreeCheck check = {.arena = &scratch, .is_taken_over = true};
    if (!check_tree(&check, tree, err))
        return false;
    if (check.other_owner)
        console_warn(console,
                     "'%s' has another owner, and only an administrator can keep that owner. You "
                     "will be the owner of the folders and files that are written again",
                     check.other_owner);
    if (check.other_group)
        console_warn(console,
                     "you are not a member of the group of '%s', so that group cannot be kept. "
                     "What is written again will have your group, with the rights of any other "
                     "user",
                     check.other_group);
    return true;
}

/* `old` is the same folder in the destination, or NULL. `model` is the nearest one there is. */
static bool pass_on(const OsStage *stage, const char *folder, const char *old, const char *model,
                    Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    TextList names = {0};
    if (!os_keep_going(err) ||
        !os_list_dir(&scratch, path_join(&scratch, stage->path, folder), &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++) {
        const char *path = path_join(&scratch, folder, names.items[i]);
        const char *staged = path_join(&scratch, stage->path, path);
        const char *origin = map_get(&stage->origins, str_from(path));
        const char *counterpart = old ? path_join(&scratch, old, names.items[i]) : NULL;
        OsKind kind = os_lstat(staged).kind;
        if (origin && kind != OS_DIRECTORY)
            continue; /* it came with its access */
        if (counterpart && os_lstat(counterpart).kind != kind)
            counterpart = NULL;
        const char *from = origin ? origin : counterpart;
        /* A folder comes after its content, since it may become read-only. */
        if (kind == OS_DIRECTORY && !pass_on(stage, path, counterpart, from ? from : model, err))
            return false;
        if (from)
            os_copy_access(from, staged);
        else
            platform_derive_access(model, staged);
    }
    return true;
}

bool stage_pass_on_access(const OsStage *stage, Err *err) {
    return pass_on(stage, "", stage->destination, stage->destination, err);
}
