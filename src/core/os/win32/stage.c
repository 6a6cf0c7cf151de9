#include "core/base/path.h"
#include "core/base/windows_text.h"
#include "core/os/access.h"
#include "core/os/thread.h"
#include "core/os/win32/win32.h"

/* They wait for the disk, not for a core. */
#define FLUSHING_THREADS 8

const char *win_stage_lock(Arena *arena, const char *path) {
    return str_ends(str_from(path), ".lock") ? path : str_format(arena, "%s.lock", path);
}

/* A folder that is held cannot be renamed, so another beside it is held instead. */
bool platform_stage_open(OsStage *stage, const char *path, Err *err) {
    OsFile *lock = os_file_new(&stage->arena);
    if (!platform_hold(lock, win_stage_lock(&stage->arena, path), err))
        return false;
    stage->path = path;
    stage->handle = (intptr_t)lock;
    if (!platform_make_dir(path))
        return platform_fail(err, N_("cannot create the folder"), path);
    os_copy_access(stage->destination, path);
    return true;
}

void platform_stage_close(OsStage *stage) {
    if (stage->path)
        platform_release(win_handle(stage->handle));
}

bool os_stage_dir(const OsStage *stage, const char *path, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *real = path_join(&scratch, stage->path, path);
    if (!windows_check_path(path, err))
        return false;
    if (platform_make_dir(real))
        return true;
    if (win_reason() == ERROR_PATH_NOT_FOUND && strchr(path, '/')) {
        if (!os_stage_dir(stage, path_parent(&scratch, path), err))
            return false;
        if (platform_make_dir(real))
            return true;
    }
    if (win_reason() != ERROR_ALREADY_EXISTS)
        return platform_fail(err, N_("cannot create the folder"),
                             path_join(&scratch, stage->destination, path));
    return os_lstat(real).kind == OS_DIRECTORY ||
           err_set(err, ERR_INTEGRITY, "'%s' would be both a folder and a file or link", path);
}

bool os_stage_file(const OsStage *stage, const char *path, OsMode mode, OsFile *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *real = path_join(&scratch, stage->path, path);
    const char *shown = path_join(&scratch, stage->destination, path);
    if (!windows_check_path(path, err))
        return false;
    return platform_create_held(out, real, shown, mode, err) ||
           (win_reason() == ERROR_PATH_NOT_FOUND && strchr(path, '/') &&
            os_stage_dir(stage, path_parent(&scratch, path), err) &&
            platform_create_held(out, real, shown, mode, err));
}

bool os_stage_link(const OsStage *stage, const char *path, const char *target, Err *err) {
    (void)target;
    err_set(err, ERR_INPUT, "'%s/%s' is a link, and gapcrate makes no links on Windows",
            stage->destination, path);
    return err_hint(err, "if it is yours, move it out of that folder first");
}

static bool list_files(Arena *arena, const char *folder, TextList *files, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    TextList names = {0};
    if (!os_list_dir(&scratch, folder, &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++) {
        const char *path = path_join(arena, folder, names.items[i]);
        if (os_lstat(path).kind != OS_DIRECTORY)
            list_add(arena, files, path);
        else if (!list_files(arena, path, files, err))
            return false;
    }
    return true;
}

/* One that cannot be opened is read-only, and so not new, or is being scanned. */
static bool flush_file(void *files, size_t index, Err *err) {
    AUTO(os_file_close) OsFile file = {0};
    const char *path = ((const TextList *)files)->items[index];
    HANDLE handle = win_open(path, GENERIC_WRITE, SHARE_ALL, OPEN_EXISTING, 0);
    if (handle == INVALID_HANDLE_VALUE)
        return true;
    file_adopt(&file, (intptr_t)handle, path);
    return os_file_sync(&file, err);
}

/* Only an administrator may flush a whole volume. */
bool platform_stage_finish(const OsStage *stage, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    TextList files = {0};
    return list_files(&scratch, stage->path, &files, err) &&
           os_parallel(files.len, FLUSHING_THREADS, flush_file, &files, err);
}
