/* What is the same for folders on every platform. */
#include "core/base/path.h"
#include "core/os/platform.h"

#include <stdatomic.h>
#include <time.h>

/* "/", "C:", or the first part of a relative path. */
static bool is_top(const char *path) { return !strchr(path, '/') || text_equal(path, "/"); }

bool os_make_dirs(const char *path, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    if (os_stat(path).kind == OS_DIRECTORY)
        return true;
    if (!is_top(path) && !os_make_dirs(path_parent(&scratch, path), err))
        return false;
    if (platform_make_dir(path))
        return true;
    platform_fail(err, N_("cannot create the folder"), path);
    return os_stat(path).kind == OS_DIRECTORY; /* another run was quicker */
}

const char *os_existing_ancestor(Arena *arena, const char *path) {
    while (os_lstat(path).kind == OS_MISSING && !is_top(path))
        path = path_parent(arena, path);
    return path;
}

const char *sibling_named(Arena *arena, const char *path, const char *role) {
    Str name = str_head(str_from(path_name(path)), 160);
    while (name.len > 0 && (name.ptr[name.len] & 0xc0) == 0x80) /* not within a character */
        name.len--;
    return path_join(arena, path_parent(arena, path),
                     str_format(arena, ".%.*s.gapcrate-%s", STR_ARG(name), role));
}

const char *sibling_new(Arena *arena, const char *path, const char *role) {
    static atomic_uint counter;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return str_format(arena, "%s-%x-%x-%lx", sibling_named(arena, path, role),
                      platform_process_id(), counter++, (unsigned long)now.tv_nsec);
}

void siblings_remove_abandoned(const char *path, const char *role) {
    AUTO(arena_free) Arena scratch = {0};
    const char *parent = path_parent(&scratch, path);
    const char *stem = str_format(&scratch, "%s-", path_name(sibling_named(&scratch, path, role)));
    TextList names = {0};
    Err ignored;
    if (!os_list_dir(&scratch, parent, &names, &ignored))
        return;
    for (size_t i = 0; i < names.len; i++) {
        const char *sibling = path_join(&scratch, parent, names.items[i]);
        if (str_starts(str_from(names.items[i]), stem) && platform_is_abandoned(sibling))
            os_remove_tree(sibling);
    }
}
