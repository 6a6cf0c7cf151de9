/* A static program cannot ask for the C library, so it reads the files. */
#include "core/os/machine.h"

#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/os/dir.h"

#define GLIBC_LOADER "/lib64/ld-linux-x86-64.so.2"
#define MUSL_LOADER "/lib/ld-musl-x86_64.so.1"
#define LIBC_BYTES_MAX (64 * MIB)

/* libc.so.6 holds the banner that it prints when run: "GNU C Library ... version 2.17, by". */
static const char *read_glibc_version(Arena *arena, const char *folder) {
    AUTO(arena_free) Arena scratch = {0};
    Str bytes, before;
    Err ignored;
    const char *path = path_join(&scratch, folder, "libc.so.6");
    if (!os_read_file(&scratch, path, LIBC_BYTES_MAX, &bytes, &ignored) ||
        !str_cut(bytes, "GNU C Library", &before, &bytes) ||
        !str_cut(str_head(bytes, 200), "release version ", &before, &bytes))
        return NULL;
    Str version = str_take_while(&bytes, is_digit_or_dot);
    str_eat_end(&version, ".");
    const char *text = str_copy(arena, version);
    return dotted_valid(text) ? text : NULL;
}

OsLibc os_libc(Arena *arena) {
    const char *folders[] = {path_parent(arena, os_absolute_path(arena, GLIBC_LOADER)), "/lib64",
                             "/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"};
    for (size_t i = 0; i < COUNT(folders); i++) {
        const char *version = read_glibc_version(arena, folders[i]);
        if (version)
            return (OsLibc){.glibc = version};
    }
    return (OsLibc){.musl = os_stat(MUSL_LOADER).kind != OS_MISSING};
}
