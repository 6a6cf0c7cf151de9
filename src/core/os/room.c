#include "core/os/room.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/os/dir.h"

bool room_check(const char *folder, uint64_t bytes, const char *what, Err *err) {
    uint64_t free_bytes = 0;
    if (bytes == 0)
        return true;
    return os_free_bytes(folder, &free_bytes, err) &&
           (free_bytes >= bytes ||
            err_set(err, ERR_OTHER, "not enough free space: %s needs %s, and '%s' has %s", what,
                    size_label(bytes).text, folder, size_label(free_bytes).text));
}

static const char *mount_point_of(Arena *arena, const char *path) {
    while (!os_is_mount_point(path) && strlen(path_parent(arena, path)) < strlen(path))
        path = path_parent(arena, path);
    return path;
}

bool room_is_shared(const char *folder, const char *other) {
    AUTO(arena_free) Arena scratch = {0};
    return text_equal(mount_point_of(&scratch, folder), mount_point_of(&scratch, other));
}
