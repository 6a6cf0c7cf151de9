#include "core/os/dir.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/os/posix/posix.h"
#include "core/os/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void read_names(Arena *arena, DIR *folder, TextList *names) {
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            list_add(arena, names, str_copy(arena, str_from(entry->d_name)));
    list_sort(names);
}

bool os_list_dir(Arena *arena, const char *path, TextList *names, Err *err) {
    DIR *folder = opendir(path);
    if (!folder)
        return platform_fail(err, N_("cannot list"), path);
    read_names(arena, folder, names);
    closedir(folder);
    return true;
}

const char *os_read_link(Arena *arena, const char *path) {
    char target[LIMIT_PATH_BYTES + 1];
    ssize_t len = readlink(path, target, sizeof target);
    return len < 0 ? NULL : str_copy(arena, (Str){target, (size_t)len});
}

static const char *resolve_if_present(Arena *arena, const char *path) {
    char *real = realpath(path, NULL);
    if (real)
        arena_defer(arena, free, real);
    return real ? real : path;
}

const char *os_absolute_path(Arena *arena, const char *path) {
    Str rest = str_from(path);
    const char *start = path[0] == '/' ? "/" : ".";
    if (os_home() && (str_is(rest, "~") || str_starts(rest, "~/"))) {
        start = os_home();
        rest = str_skip(rest, 1);
    }
    const char *result = resolve_if_present(arena, start);
    for (Str part; str_next_word(&rest, "/", &part);) {
        if (str_is(part, ".."))
            result = path_parent(arena, result);
        else if (!str_is(part, "."))
            result = resolve_if_present(arena, path_join(arena, result, str_copy(arena, part)));
    }
    return result;
}

bool os_free_bytes(const char *folder, uint64_t *out, Err *err) {
    struct statvfs info;
    if (statvfs(folder, &info) != 0)
        return platform_fail(err, N_("cannot find the free space in"), folder);
    /* Some network and FUSE file systems report no size at all. */
    *out = info.f_blocks == 0 ? UINT64_MAX : (uint64_t)info.f_bavail * info.f_frsize;
    return true;
}

/* Its maker locks a sibling just after making it, so a fresh one may be alive though unlocked. */
static bool is_abandoned(int descriptor) {
    struct stat info;
    if (fstat(descriptor, &info) != 0 || info.st_uid != geteuid())
        return false;
    bool untouched = S_ISDIR(info.st_mode) ? info.st_nlink == 2 : info.st_size == 0;
    if (untouched && time(NULL) - info.st_mtime < 60)
        return false;
    return flock(descriptor, LOCK_SH | LOCK_NB) == 0;
}

static void remove_tree(int parent, const char *name) {
    /* A mount point is busy. What lies under it belongs elsewhere. */
    if (unlinkat(parent, name, 0) == 0 || unlinkat(parent, name, AT_REMOVEDIR) == 0 ||
        errno == EBUSY)
        return;
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return;
    fchmod(descriptor, S_IRWXU); /* it may be read-only */
    AUTO(arena_free) Arena scratch = {0};
    DIR *folder = memory_check(fdopendir(descriptor));
    TextList names = {0};
    read_names(&scratch, folder, &names);
    for (size_t i = 0; i < names.len; i++)
        remove_tree(descriptor, names.items[i]);
    closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void os_remove_tree(const char *path) { remove_tree(AT_FDCWD, path); }

const char *os_plain_path(Arena *arena, const char *typed) {
    (void)arena;
    return typed;
}

bool platform_is_abandoned(const char *path) {
    int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool abandoned = is_abandoned(descriptor);
    close(descriptor);
    return abandoned;
}

bool platform_make_dir(const char *path) { return mkdir(path, 0777) == 0; }

bool os_remove_empty_dir(const char *path) { return rmdir(path) == 0; }

bool platform_move_dir(const char *from, const char *to) { return rename(from, to) == 0; }

/* glibc has a function for it only from 2.28 on. */
bool platform_exchange(const char *a, const char *b) {
    enum { EXCHANGE = 2 };
    return syscall(SYS_renameat2, AT_FDCWD, a, AT_FDCWD, b, EXCHANGE) == 0;
}

/* A bind mount can have its parent's device. No "." can be renamed, but on every kernel the attempt
 * first tells whether the two are on different mounts. */
bool os_is_mount_point(const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    const char *parent = path_parent(&scratch, path);
    struct stat own, above;
    return stat(path, &own) == 0 && stat(parent, &above) == 0 &&
           (own.st_dev != above.st_dev || (rename(str_format(&scratch, "%s/.", path),
                                                  str_format(&scratch, "%s/.", parent)) != 0 &&
                                           errno == EXDEV));
}
