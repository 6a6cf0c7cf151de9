/* What is the same for files on every platform. */
#include "core/base/buf.h"
#include "core/os/platform.h"

#include <stdlib.h>

char *owned_copy(const char *text) {
    return memcpy(memory_check(malloc(strlen(text) + 1)), text, strlen(text) + 1);
}

void file_adopt(OsFile *file, intptr_t handle, const char *path) {
    *file = (OsFile){handle, owned_copy(path)};
}

void child_keep_output(Buf *output, Str more) {
    buf_add(output, more);
    if (output->len > 2 * MIB)
        buf_drop_front(output, output->len - MIB);
}

bool os_file_is_open(const OsFile *file) { return file->path != NULL; }

static bool write_to_sink(void *file, Str bytes, Err *err) {
    return os_file_write(file, bytes, err);
}

Sink os_file_sink(OsFile *file) { return (Sink){write_to_sink, file}; }

static bool write_to_writer(void *file, uint64_t offset, Str bytes, Err *err) {
    return os_file_write_at(file, offset, bytes, err);
}

RandomWriter os_file_writer(OsFile *file) { return (RandomWriter){write_to_writer, file}; }

static void close_deferred(void *file) { os_file_close(file); }

OsFile *os_file_new(Arena *arena) {
    OsFile *file = ARENA_NEW(arena, OsFile, 1);
    arena_defer(arena, close_deferred, file);
    return file;
}

bool os_open_source(Arena *arena, const char *path, Source *out, Err *err) {
    OsFile *file = os_file_new(arena);
    return os_file_open(file, path, err) && os_file_source(file, out, err);
}

bool os_read_file(Arena *arena, const char *path, uint64_t limit, Str *out, Err *err) {
    AUTO(os_file_close) OsFile file = {0};
    AUTO(buf_free) Buf content = {0};
    if (!os_file_open(&file, path, err))
        return false;
    for (uint64_t declared = os_stat(path).size; MAX(declared, content.len) <= limit;) {
        char chunk[16 * KIB];
        size_t got = 0;
        if (!platform_read(&file, chunk, sizeof chunk, &got, err))
            return false;
        if (got == 0) {
            *out = (Str){str_copy(arena, buf_str(&content)), content.len};
            return true;
        }
        buf_add(&content, (Str){chunk, got});
    }
    return err_set(err, ERR_INPUT, "'%s' is larger than the limit of %u MiB", path,
                   (unsigned)((limit + MIB - 1) / MIB));
}
