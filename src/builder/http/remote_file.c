#include "builder/http/remote_file.h"

#include <inttypes.h>

/* Enough for the end of a zip, and for most wheels their list of files and METADATA too. */
#define READ_AHEAD_BYTES (128 * KIB)

typedef struct {
    Http *http;
    Arena *arena;
    const char *url;
    uint64_t size;
    uint64_t start; /* of `held` */
    Str held;
    bool was_refused; /* the last range */
} RemoteFile;

static bool fetch_range(RemoteFile *file, const char *range, Err *err) {
    HttpResponse response = {0};
    HttpRequest request = {.url = file->url, .range = range};
    bool answered = http_get_text(file->http, file->arena, request, &response, &file->held, err);
    file->was_refused = response.status >= 400;
    if (!answered)
        return false;
    file->start = response.start;
    file->size = file->size ? file->size : response.total;
    return (file->size > 0 && response.total == file->size && file->start < file->size) ||
           err_set(err, ERR_NETWORK, "the server's range has no valid Content-Range");
}

static bool holds(const RemoteFile *file, uint64_t offset, size_t count) {
    return offset >= file->start && offset + count <= file->start + file->held.len;
}

static bool read_remote(void *self, uint64_t offset, void *out, size_t count, Err *err) {
    RemoteFile *file = self;
    if (!holds(file, offset, count)) {
        uint64_t last = MIN(offset + MAX(count, READ_AHEAD_BYTES), file->size) - 1;
        if (!fetch_range(file, str_format(file->arena, "%" PRIu64 "-%" PRIu64, offset, last), err))
            return false;
    }
    if (!holds(file, offset, count))
        return err_set(err, ERR_NETWORK, "the server sent another range than was asked for");
    memcpy(out, file->held.ptr + (offset - file->start), count);
    return true;
}

/* Some servers refuse "the last N bytes", and serve a range that has a start. */
static bool fetch_end(RemoteFile *file, Err *err) {
    if (fetch_range(file, str_format(file->arena, "-%" PRIu64, READ_AHEAD_BYTES), err))
        return true;
    if (!file->was_refused || !fetch_range(file, "0-0", err))
        return false;
    uint64_t start = file->size - MIN(file->size, READ_AHEAD_BYTES);
    return fetch_range(file, str_format(file->arena, "%" PRIu64 "-%" PRIu64, start, file->size - 1),
                       err);
}

bool remote_file_open(Http *http, Arena *arena, const char *url, Source *out, Err *err) {
    RemoteFile *file = ARENA_NEW(arena, RemoteFile, 1);
    *file = (RemoteFile){.http = http, .arena = arena, .url = url};
    if (!fetch_end(file, err))
        return false;
    *out = (Source){.read_at = read_remote, .self = file, .size = file->size};
    return true;
}
