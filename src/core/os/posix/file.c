#include "core/os/file.h"

#include "core/base/path.h"
#include "core/os/posix/posix.h"
#include "core/os/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

bool platform_fail(Err *err, const char *failure, const char *path) {
    int reason = errno;
    err_set(err, ERR_OTHER, "%s '%s': %s", failure, path, strerror(reason));
    if (reason == ENOSPC || reason == EDQUOT)
        err_hint(err, "free some space there, or choose a place on another disk");
    else if (reason == EACCES || reason == EROFS)
        err_hint(err, "check the permissions, or choose another place");
    return false;
}

static mode_t posix_mode(OsMode mode) {
    return mode == OS_MODE_SECRET ? 0600 : mode == OS_MODE_EXECUTABLE ? 0755 : 0644;
}

static OsStat stat_with(const char *path, int flags) {
    struct stat info;
    if (fstatat(AT_FDCWD, path, &info, flags) != 0)
        return (OsStat){.kind = OS_MISSING};
    OsKind kind = S_ISREG(info.st_mode)   ? OS_FILE
                  : S_ISDIR(info.st_mode) ? OS_DIRECTORY
                  : S_ISLNK(info.st_mode) ? OS_LINK
                                          : OS_SPECIAL;
    return (OsStat){.kind = kind,
                    .size = (uint64_t)info.st_size,
                    .executable = (info.st_mode & S_IXUSR) != 0,
                    .is_private = !(info.st_mode & (kind == OS_DIRECTORY ? S_IXOTH : S_IROTH)),
                    .age = (uint64_t)MAX(time(NULL) - info.st_mtime, 0),
                    .time = info.st_mtime,
                    .nanoseconds = (uint32_t)info.st_mtim.tv_nsec};
}

OsStat os_stat(const char *path) { return stat_with(path, 0); }

OsStat os_lstat(const char *path) { return stat_with(path, AT_SYMLINK_NOFOLLOW); }

static bool fail_as_input(Err *err, const char *path) {
    platform_fail(err, N_("cannot read"), path);
    err->kind = ERR_INPUT;
    return false;
}

bool os_file_open(OsFile *file, const char *path, Err *err) {
    if (os_stat(path).kind == OS_DIRECTORY)
        return err_set(err, ERR_INPUT, "'%s' is a folder, not a file", path);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_as_input(err, path);
    file_adopt(file, descriptor, path);
    return true;
}

bool os_file_open_to_update(OsFile *file, const char *path, Err *err) {
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, posix_mode(OS_MODE_PLAIN));
    if (descriptor < 0)
        return platform_fail(err, N_("cannot write"), path);
    file_adopt(file, descriptor, path);
    return true;
}

static bool still_named(const OsFile *file) {
    struct stat held, named;
    return fstat((int)file->handle, &held) == 0 && stat(file->path, &named) == 0 &&
           held.st_ino == named.st_ino && held.st_dev == named.st_dev;
}

bool os_file_open_locked(OsFile *file, const char *path, bool wait, Err *err) {
    for (;;) {
        int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (descriptor < 0)
            return platform_fail(err, N_("cannot create"), path);
        file_adopt(file, descriptor, path);
        /* Where the file system has no locks, go on without: the content is hashed anyway. */
        bool busy = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        /* The last holder may have renamed or removed the file. */
        if (!busy && still_named(file))
            return true;
        os_file_close(file);
        if (busy && !wait)
            return true;
        if (busy && !os_sleep(50, err))
            return false;
    }
}

bool os_file_open_scratch(OsFile *file, const char *folder, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    char *path = str_format(&scratch, "%s/.scratch-XXXXXX", folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return platform_fail(err, N_("cannot create a file in"), folder);
    unlink(path);
    file_adopt(file, descriptor, folder);
    return true;
}

static bool read_at(void *self, uint64_t offset, void *out, size_t count, Err *err) {
    const OsFile *file = self;
    for (size_t done = 0; done < count;) {
        ssize_t got =
            pread((int)file->handle, (char *)out + done, count - done, (off_t)(offset + done));
        if (got < 0 && errno != EINTR)
            return platform_fail(err, N_("cannot read"), file->path);
        if (got == 0)
            return err_set(err, ERR_INTEGRITY, "'%s' became shorter while being read", file->path);
        done += (size_t)MAX(got, 0);
    }
    return os_keep_going(err);
}

bool os_file_source(OsFile *file, Source *out, Err *err) {
    struct stat info;
    *out = (Source){.read_at = read_at, .self = file};
    if (fstat((int)file->handle, &info) != 0)
        return platform_fail(err, N_("cannot read"), file->path);
    out->size = (uint64_t)info.st_size;
    return true;
}

/* A negative offset means the file's own position. */
static bool write_all(OsFile *file, off_t offset, Str bytes, Err *err) {
    for (size_t done = 0; done < bytes.len;) {
        Str rest = str_skip(bytes, done);
        ssize_t put = offset < 0
                          ? write((int)file->handle, rest.ptr, rest.len)
                          : pwrite((int)file->handle, rest.ptr, rest.len, offset + (off_t)done);
        if (put < 0 && errno != EINTR)
            return platform_fail(err, N_("cannot write"), file->path);
        done += (size_t)MAX(put, 0);
    }
    return true;
}

bool os_file_write(OsFile *file, Str bytes, Err *err) { return write_all(file, -1, bytes, err); }

bool os_file_write_at(OsFile *file, uint64_t offset, Str bytes, Err *err) {
    return write_all(file, (off_t)offset, bytes, err);
}

bool os_file_truncate(OsFile *file, uint64_t size, Err *err) {
    return ftruncate((int)file->handle, (off_t)size) == 0 ||
           platform_fail(err, N_("cannot write"), file->path);
}

bool os_file_set_time(OsFile *file, int64_t seconds, Err *err) {
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = seconds}};
    return futimens((int)file->handle, times) == 0 ||
           platform_fail(err, N_("cannot set the time of"), file->path);
}

void os_file_reserve(OsFile *file, uint64_t size) {
    fallocate((int)file->handle, FALLOC_FL_KEEP_SIZE, 0, (off_t)size);
}

void os_file_start_sync(OsFile *file) {
    sync_file_range((int)file->handle, 0, 0, SYNC_FILE_RANGE_WRITE);
}

bool os_file_sync(OsFile *file, Err *err) {
    return fsync((int)file->handle) == 0 || errno == EINVAL ||
           platform_fail(err, N_("cannot write"), file->path);
}

bool os_file_finish(OsFile *file, Err *err) {
    bool closed =
        close((int)file->handle) == 0 || platform_fail(err, N_("cannot write"), file->path);
    free(file->path);
    file->path = NULL;
    return closed;
}

void os_file_close(OsFile *file) {
    if (os_file_is_open(file))
        close((int)file->handle);
    free(file->path);
    file->path = NULL;
}

bool os_replace(const char *from, const char *to, Err *err) {
    return rename(from, to) == 0 || platform_fail(err, N_("cannot move the result to"), to);
}

void os_remove_file(const char *path) { unlink(path); }

void os_touch(const char *path) { utimensat(AT_FDCWD, path, NULL, 0); }

bool platform_read(OsFile *file, void *out, size_t room, size_t *count, Err *err) {
    ssize_t got = read((int)file->handle, out, room);
    *count = (size_t)MAX(got, 0);
    return got >= 0 || fail_as_input(err, file->path);
}

bool platform_create_held(OsFile *file, const char *path, const char *shown, OsMode mode,
                          Err *err) {
    int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, posix_mode(mode));
    if (descriptor < 0)
        return platform_fail(err, N_("cannot create"), shown);
    flock(descriptor, LOCK_EX | LOCK_NB);
    file_adopt(file, descriptor, shown);
    return true;
}

bool platform_open_device(OsFile *file, const char *path, Err *err) {
    struct stat info;
    if (stat(path, &info) == 0 && S_ISBLK(info.st_mode)) {
        err_set(err, ERR_INPUT, "'%s' is a disk, and writing to it would destroy its files", path);
        return err_hint(err, "mount it, and name a file on it");
    }
    int descriptor = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0)
        return platform_fail(err, N_("cannot write"), path);
    file_adopt(file, descriptor, path);
    return true;
}

bool platform_hold(OsFile *lock, const char *path, Err *err) {
    return os_file_open_locked(lock, path, false, err);
}

void platform_release(OsFile *lock) {
    if (os_file_is_open(lock))
        unlink(lock->path);
    os_file_close(lock);
}

bool platform_hard_link(const char *from, const char *to) { return link(from, to) == 0; }

bool os_same_file(const char *a, const char *b) {
    struct stat left, right;
    return lstat(a, &left) == 0 && lstat(b, &right) == 0 && left.st_dev == right.st_dev &&
           left.st_ino == right.st_ino;
}

bool os_file_clone(OsFile *from, OsFile *to) {
    return ioctl((int)to->handle, FICLONE, (int)from->handle) == 0;
}

bool os_file_copy(OsFile *from, OsFile *to, Err *err) {
    Source content;
    return os_file_clone(from, to) ||
           (os_file_source(from, &content, err) && source_copy(content, os_file_sink(to), err));
}

bool platform_copy_file(const char *from, const char *to, const char *shown, Err *err) {
    AUTO(os_file_close) OsFile original = {0};
    AUTO(os_file_close) OsFile copy = {0};
    struct stat info;
    if (!os_file_open(&original, from, err) ||
        !platform_create_held(&copy, to, shown, OS_MODE_SECRET, err) ||
        !os_file_copy(&original, &copy, err))
        return false;
    if (fstat((int)original.handle, &info) == 0)
        futimens((int)copy.handle, (struct timespec[]){info.st_atim, info.st_mtim});
    return os_file_finish(&copy, err);
}
