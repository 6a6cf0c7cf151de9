/* A static program cannot ask for the C library, so it reads the files. */
#include "core/os/machine.h"

#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/os/dir.h"
#include "core/os/process.h"

#ifdef __aarch64__
#define GLIBC_LOADER "/lib/ld-linux-aarch64.so.1"
#define MUSL_LOADER "/lib/ld-musl-aarch64.so.1"
#define DEBIANS_FOLDER "/lib/aarch64-linux-gnu"
#else
#define GLIBC_LOADER "/lib64/ld-linux-x86-64.so.2"
#define MUSL_LOADER "/lib/ld-musl-x86_64.so.1"
#define DEBIANS_FOLDER "/lib/x86_64-linux-gnu"
#endif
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
                             DEBIANS_FOLDER, "/usr/lib64", "/usr/lib"};
    for (size_t i = 0; i < COUNT(folders); i++) {
        const char *version = read_glibc_version(arena, folders[i]);
        if (version)
            return (OsLibc){.glibc = version};
    }
    return (OsLibc){.musl = os_stat(MUSL_LOADER).kind != OS_MISSING};
}

static bool is_64_bit_library(const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    Source content;
    Str start;
    Err unreadable;
    return os_open_source(&scratch, path, &content, &unreadable) &&
           source_load(&scratch, content, 0, 5, &start, &unreadable) && str_is(start, "\177ELF\2");
}

/* The loader's cache holds each library's path as terminated text. */
const char *os_find_library(Arena *arena, const char *name) {
    AUTO(arena_free) Arena scratch = {0};
    TextList folders = os_folder_list(&scratch, "LD_LIBRARY_PATH");
    Str cache = STR("");
    Err absent;
    if (os_read_file(&scratch, "/etc/ld.so.cache", LIBC_BYTES_MAX, &cache, &absent))
        for (Str path, folder, file; str_next(&cache, '\0', &path);)
            if (str_cut_last(path, '/', &folder, &file) && str_is(file, name))
                list_add(&scratch, &folders, str_copy(&scratch, folder));
    list_add_all(&scratch, &folders,
                 &LIST_OF(DEBIANS_FOLDER, str_format(&scratch, "/usr%s", DEBIANS_FOLDER), "/lib64",
                          "/usr/lib64", "/lib", "/usr/lib"));
    for (size_t i = 0; i < folders.len; i++)
        if (is_64_bit_library(path_join(&scratch, folders.items[i], name)))
            return path_join(arena, folders.items[i], name);
    return NULL;
}
