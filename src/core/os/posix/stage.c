#include "core/base/buf.h"
#include "core/base/path.h"
#include "core/os/access.h"
#include "core/os/posix/posix.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool platform_stage_open(OsStage *stage, const char *path, Err *err) {
    if (mkdir(path, 0700) != 0)
        return platform_fail(err, N_("cannot create the folder"), path);
    stage->path = path;
    stage->handle = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (stage->handle < 0)
        return platform_fail(err, N_("cannot open"), path);
    flock((int)stage->handle, LOCK_EX | LOCK_NB);
    /* An empty folder made for the purpose, as for a shared prefix, passes on its group and ACL. */
    struct stat given;
    if (stat(stage->destination, &given) != 0)
        return true;
    posix_copy_default_acl(stage->destination, path);
    if (fchown((int)stage->handle, (uid_t)-1, given.st_gid) == 0)
        fchmod((int)stage->handle, (given.st_mode & S_ISGID) | 0700);
    return true;
}

/* Errors name the place that the user knows, not the stage. */
static bool fail_at(const OsStage *stage, const char *failure, const char *path, Err *err) {
    int reason = errno;
    AUTO(arena_free) Arena scratch = {0};
    const char *shown = path_join(&scratch, stage->destination, path);
    errno = reason;
    platform_fail(err, failure, shown);
    return (reason == EEXIST || reason == ENOTDIR) &&
           err_hint(
               err,
               "the bundle has that name twice, or this file system ignores case, as a Windows "
               "drive does under WSL; in that case, choose a folder on a Linux file system");
}

static bool make_real_dir(const OsStage *stage, const char *path, Err *err) {
    struct stat info;
    if (mkdirat((int)stage->handle, path, ACCESSPERMS) == 0)
        return true;
    if (errno != EEXIST || fstatat((int)stage->handle, path, &info, AT_SYMLINK_NOFOLLOW) != 0)
        return fail_at(stage, N_("cannot create the folder"), path, err);
    return S_ISDIR(info.st_mode) ||
           err_set(err, ERR_INTEGRITY, "'%s' would be both a folder and a file or link", path);
}

static bool make_parents(const OsStage *stage, const char *path, Err *err) {
    AUTO(buf_free) Buf parent = {0};
    for (const char *c = path; *c; c++) {
        if (*c == '/' && !make_real_dir(stage, buf_text(&parent), err))
            return false;
        buf_add_char(&parent, *c);
    }
    return true;
}

bool os_stage_file(const OsStage *stage, const char *path, OsMode mode, OsFile *out, Err *err) {
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC;
    mode_t permissions = mode == OS_MODE_SECRET       ? S_IRUSR | S_IWUSR
                         : mode == OS_MODE_EXECUTABLE ? ACCESSPERMS
                                                      : DEFFILEMODE;
    int descriptor = openat((int)stage->handle, path, flags, permissions);
    if (descriptor < 0 && errno == ENOENT) {
        if (!make_parents(stage, path, err))
            return false;
        descriptor = openat((int)stage->handle, path, flags, permissions);
    }
    if (descriptor < 0)
        return fail_at(stage, N_("cannot create"), path, err);
    AUTO(buf_free) Buf shown = {0};
    buf_format(&shown, "%s/%s", stage->destination, path);
    file_adopt(out, descriptor, buf_text(&shown));
    return true;
}

bool os_stage_dir(const OsStage *stage, const char *path, Err *err) {
    return make_parents(stage, path, err) && make_real_dir(stage, path, err);
}

bool os_stage_link(const OsStage *stage, const char *path, const char *target, Err *err) {
    if (!make_parents(stage, path, err))
        return false;
    if (symlinkat(target, (int)stage->handle, path) == 0)
        return true;
    bool unsupported = errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS;
    fail_at(stage, N_("cannot create the link"), path, err);
    if (unsupported)
        err_hint(err,
                 "this file system has no symbolic links; choose a prefix on a Linux file system");
    return false;
}

/* Gives the private stage the access of the folder that it replaces. Otherwise a trial folder shows
 * what the umask, or a default ACL in its place, gives a new one. */
static void make_public(const OsStage *stage) {
    const char *trial = ".gapcrate-trial";
    int descriptor = (int)stage->handle;
    struct stat info;
    if (os_lstat(stage->destination).kind == OS_DIRECTORY) {
        os_copy_access(stage->destination, stage->path);
    } else if (mkdirat(descriptor, trial, ACCESSPERMS) == 0) {
        bool is_known = fstatat(descriptor, trial, &info, 0) == 0;
        unlinkat(descriptor, trial, AT_REMOVEDIR);
        if (is_known)
            fchmod(descriptor, info.st_mode & ALLPERMS);
    }
}

bool platform_stage_finish(const OsStage *stage, Err *err) {
    if (syncfs((int)stage->handle) != 0 && errno != ENOSYS)
        return platform_fail(err, N_("cannot write"), stage->destination);
    make_public(stage);
    return true;
}

void platform_stage_close(OsStage *stage) {
    if (stage->path && stage->handle >= 0)
        close((int)stage->handle);
}
