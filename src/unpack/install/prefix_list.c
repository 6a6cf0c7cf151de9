#include "unpack/install/prefix_list.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/hash/blake2b.h"
#include "core/os/access.h"
#include "core/os/dir.h"
#include "core/os/process.h"

#define LIST_FOLDER "gapcrate/prefixes"
/* One who may not write in the machine's settings adds a file of such a name for each prefix. */
#define PUBLIC_START "gapcrate-prefix-"

typedef enum { LIST_OWN, LIST_MACHINE, LIST_PUBLIC, LIST_KINDS } ListKind;

/* NULL if there is no such place. */
static const char *folder_of(Arena *arena, ListKind kind) {
    static const OsFolder bases[LIST_KINDS] = {OS_FOLDER_CONFIG, OS_FOLDER_MACHINE_CONFIG,
                                               OS_FOLDER_PUBLIC};
    const char *base = os_user_folder(arena, bases[kind]);
    if (base && kind != LIST_OWN && !os_is_windows())
        base = str_format(arena, "%s%s", str_from(os_env("GAPCRATE_SYSTEM_ROOT")).ptr, base);
    return base && kind != LIST_PUBLIC ? path_join(arena, base, LIST_FOLDER) : base;
}

static const char *entry_of(Arena *arena, ListKind kind, const char *prefix) {
    const char *folder = folder_of(arena, kind);
    return !folder
               ? NULL
               : str_format(arena, "%s/%s%.16s", folder, kind == LIST_PUBLIC ? PUBLIC_START : "",
                            digest_hex(blake2b_of(str_from(prefix))).text);
}

static bool add_to(ListKind kind, const char *prefix) {
    AUTO(arena_free) Arena scratch = {0};
    const char *entry = entry_of(&scratch, kind, prefix);
    Err ignored;
    /* In a public folder, another user could have put a link there. */
    return entry && os_lstat(entry).kind != OS_LINK &&
           os_make_dirs(path_parent(&scratch, entry), &ignored) &&
           os_write_file(entry, str_from(prefix), OS_MODE_PLAIN, &ignored);
}

void prefix_list_add(const char *prefix, bool is_shared) {
    add_to(LIST_OWN, prefix);
    if (is_shared && !add_to(LIST_MACHINE, prefix))
        add_to(LIST_PUBLIC, prefix);
}

void prefix_list_remove(const char *prefix) {
    AUTO(arena_free) Arena scratch = {0};
    for (ListKind kind = 0; kind < LIST_KINDS; kind++)
        if (entry_of(&scratch, kind, prefix))
            os_remove_file(entry_of(&scratch, kind, prefix));
}

TextList prefix_list_read(Arena *arena) {
    TextList prefixes = {0};
    for (ListKind kind = 0; kind < LIST_KINDS; kind++) {
        const char *folder = folder_of(arena, kind);
        TextList names = {0};
        Str prefix;
        Err ignored;
        if (!folder || !os_list_dir(arena, folder, &names, &ignored))
            continue;
        for (size_t i = 0; i < names.len; i++) {
            const char *entry = path_join(arena, folder, names.items[i]);
            if (names.items[i][0] != '.' &&
                (kind != LIST_PUBLIC || str_starts(str_from(names.items[i]), PUBLIC_START)) &&
                os_lstat(entry).kind == OS_FILE &&
                os_read_file(arena, entry, LIMIT_PATH_BYTES, &prefix, &ignored))
                list_add_once(arena, &prefixes, prefix.ptr);
        }
    }
    list_sort(&prefixes);
    return prefixes;
}

bool prefix_list_is_own(const char *prefix) {
    AUTO(arena_free) Arena scratch = {0};
    const char *entry = entry_of(&scratch, LIST_OWN, prefix);
    return entry && os_lstat(entry).kind == OS_FILE;
}
