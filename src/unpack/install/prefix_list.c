#include "unpack/install/prefix_list.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/hash/blake2b.h"
#include "core/os/dir.h"
#include "core/os/process.h"

static const char *folder_of(Arena *arena) {
    const char *config = os_user_folder(arena, OS_FOLDER_CONFIG);
    return config ? path_join(arena, config, "gapcrate/prefixes") : NULL;
}

static const char *entry_of(Arena *arena, const char *prefix) {
    return str_format(arena, "%s/%.16s", folder_of(arena),
                      digest_hex(blake2b_of(str_from(prefix))).text);
}

void prefix_list_add(const char *prefix) {
    AUTO(arena_free) Arena scratch = {0};
    Err ignored;
    if (!folder_of(&scratch) || !os_make_dirs(folder_of(&scratch), &ignored) ||
        !os_write_file(entry_of(&scratch, prefix), str_from(prefix), OS_MODE_PLAIN, &ignored))
        return;
}

void prefix_list_remove(const char *prefix) {
    AUTO(arena_free) Arena scratch = {0};
    if (folder_of(&scratch))
        os_remove_file(entry_of(&scratch, prefix));
}

TextList prefix_list_read(Arena *arena) {
    const char *folder = folder_of(arena);
    TextList names = {0}, prefixes = {0};
    Str prefix;
    Err ignored;
    if (!folder || !os_list_dir(arena, folder, &names, &ignored))
        return prefixes;
    for (size_t i = 0; i < names.len; i++)
        if (names.items[i][0] != '.' &&
            os_read_file(arena, path_join(arena, folder, names.items[i]), LIMIT_PATH_BYTES, &prefix,
                         &ignored))
            list_add(arena, &prefixes, prefix.ptr);
    list_sort(&prefixes);
    return prefixes;
}
