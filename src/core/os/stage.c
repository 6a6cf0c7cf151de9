/* What is the same for stages on every platform. */
#include "core/base/path.h"
#include "core/os/access.h"
#include "core/os/platform.h"
#include "core/os/thread.h"

static bool fail_not_empty(const char *destination, Err *err) {
    err_set(err, ERR_INPUT, "'%s' exists and is not an empty folder; it was not changed",
            destination);
    return err_hint(err, "choose another folder, or move this one away first");
}

static bool check_is_free(const char *destination, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    OsKind kind = os_lstat(destination).kind;
    TextList names = {0};
    if (kind == OS_DIRECTORY && !os_list_dir(&scratch, destination, &names, err))
        return false;
    return (names.len == 0 && (kind == OS_MISSING || kind == OS_DIRECTORY)) ||
           fail_not_empty(destination, err);
}

bool os_stage_check(const char *destination, OsStageGoal goal, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    if (goal == OS_STAGE_NEW && !check_is_free(destination, err))
        return false;
    if (os_lstat(destination).kind == OS_LINK) {
        err_set(err, ERR_INPUT, "'%s' is a link or a junction, which cannot be replaced",
                destination);
        return err_hint(err, "name the folder that it leads to");
    }
    const char *parent = os_existing_ancestor(&scratch, path_parent(&scratch, destination));
    if (os_stat(parent).kind != OS_DIRECTORY)
        return err_set(err, ERR_INPUT, "cannot create '%s': '%s' is not a folder", destination,
                       parent);
    bool is_mount_point = os_is_mount_point(destination);
    if (!is_mount_point && os_can_write(parent))
        return true;
    if (is_mount_point)
        err_set(err, ERR_INPUT, "'%s' is a mount point, which cannot be replaced", destination);
    else
        err_set(err, ERR_INPUT,
                "cannot write in '%s', where a temporary folder for '%s' must be made", parent,
                destination);
    if (os_lstat(destination).kind == OS_DIRECTORY)
        return err_hint(err, "use a folder inside it, such as '%s'",
                        path_join(&scratch, destination, "env"));
    return err_hint(err, "choose a place that you can write to, such as your home folder");
}

bool os_stage_begin(OsStage *stage, const char *destination, OsStageGoal goal, Err *err) {
    Arena *arena = &stage->arena;
    if (!os_stage_check(destination, goal, err))
        return false;
    stage->destination = str_copy(arena, str_from(destination));
    const char *parent = path_parent(arena, destination);
    stage->first_existing = os_existing_ancestor(arena, parent);
    if (!os_make_dirs(parent, err))
        return false;
    siblings_remove_abandoned(destination, STAGE_ROLE);
    return platform_stage_open(stage, sibling_new(arena, destination, STAGE_ROLE), err);
}

bool os_stage_write(const OsStage *stage, const char *path, OsMode mode, Source content, Err *err) {
    AUTO(os_file_close) OsFile file = {0};
    return os_stage_file(stage, path, mode, &file, err) &&
           source_copy(content, os_file_sink(&file), err) && os_file_finish(&file, err);
}

bool os_stage_try_link(const OsStage *stage, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    if (!os_stage_link(stage, "link", ".", err))
        return false;
    os_remove_file(path_join(&scratch, stage->path, "link"));
    return true;
}

static bool bring_in(OsStage *stage, const char *from, const char *path, bool may_share, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *to = path_join(&scratch, stage->path, path);
    OsKind kind = os_lstat(from).kind;
    map_put(&stage->arena, &stage->origins, str_from(path),
            str_copy(&stage->arena, str_from(from)));
    if (kind == OS_DIRECTORY)
        return os_stage_dir(stage, path, err);
    if (strchr(path, '/') && !os_stage_dir(stage, path_parent(&scratch, path), err))
        return false;
    if (kind == OS_LINK) {
        if (!os_stage_link(stage, path, str_from(os_read_link(&scratch, from)).ptr, err))
            return false;
    } else if (((may_share || kind != OS_FILE) && platform_hard_link(from, to)) ||
               kind != OS_FILE) {
        return true; /* a socket or a pipe has no content to lose */
    } else if (!platform_copy_file(from, to, path_join(&scratch, stage->destination, path), err)) {
        return false;
    }
    os_copy_access(from, to);
    return true;
}

bool os_stage_take(OsStage *stage, const char *from, const char *path, Err *err) {
    return bring_in(stage, from, path, true, err);
}

bool os_stage_copy(OsStage *stage, const char *from, const char *path, Err *err) {
    return bring_in(stage, from, path, false, err);
}

void os_stage_keep_access(OsStage *stage, const char *path) {
    map_put(&stage->arena, &stage->origins, str_from(path), (void *)stage->path);
}

void os_stage_reset_access(OsStage *stage, const char *path) {
    map_put(&stage->arena, &stage->origins, str_from(path), NULL);
}

bool os_stage_finish(const OsStage *stage, Err *err) {
    return stage_pass_on_access(stage, err) && platform_stage_finish(stage, err);
}

void stage_end(OsStage *stage) {
    platform_stage_close(stage);
    arena_free(&stage->arena);
    *stage = (OsStage){0};
}

bool os_stage_commit(OsStage *stage, Err *err) {
    if (!platform_stage_finish(stage, err) || !os_keep_going(err))
        return false;
    if (!platform_move_dir(stage->path, stage->destination)) {
        platform_fail(err, N_("cannot move the finished tree to"), stage->destination);
        check_is_free(stage->destination, err); /* the better reason, if it is not */
        return false;
    }
    stage_end(stage);
    return true;
}

void os_stage_discard(OsStage *stage) {
    if (stage->path)
        os_remove_tree(stage->path);
    platform_stage_close(stage);
    stage->path = NULL;
    if (stage->first_existing) {
        const char *made = path_parent(&stage->arena, stage->destination);
        while (strlen(made) > strlen(stage->first_existing) && os_remove_empty_dir(made))
            made = path_parent(&stage->arena, made);
    }
    stage_end(stage);
}
