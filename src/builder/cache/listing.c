#include "builder/cache/listing.h"

#include "builder/cache/sha256.h"
#include "builder/http/file_version.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/os/dir.h"

/* A stored copy starts with its FileVersion, so that the two are replaced together. */
#define VERSION_BYTES_MAX KIB

typedef struct {
    Arena *arena;
    OsFile file; /* the part that has come, in the same form */
    FileVersion version;
    uint64_t content_start, size;
    bool has_changed; /* since that part came */
    Progress *progress;
} ListingReceiver;

static void receiver_free(ListingReceiver *receiver) { os_file_close(&receiver->file); }

static bool split_copy(Arena *arena, Source file, FileVersion *version, Source *out, Err *err) {
    Str start;
    if (!source_load(arena, file, 0, MIN(VERSION_BYTES_MAX, file.size), &start, err))
        return false;
    Str rest = start;
    if (!file_version_take(arena, &rest, version))
        return err_set(err, ERR_INTEGRITY, "a listing in the cache is damaged");
    uint64_t skipped = start.len - rest.len;
    return source_slice(file, skipped, file.size - skipped, out, err);
}

static bool open_copy(Arena *arena, const char *path, FileVersion *version, Source *out, Err *err) {
    Source file;
    return os_open_source(arena, path, &file, err) && split_copy(arena, file, version, out, err);
}

static bool check_size(uint64_t size, Err *err) {
    return size <= LIMIT_REPODATA_BYTES ||
           err_set(err, ERR_INPUT, "it is larger than the limit of 2 GiB");
}

static bool begin_copy(void *self, const HttpResponse *response, Err *err) {
    ListingReceiver *receiver = self;
    if (response->start > 0) {
        receiver->has_changed =
            response->start != receiver->size || !file_version_matches(receiver->version, response);
        return !receiver->has_changed ||
               err_set(err, ERR_NETWORK, "it changed while it was being downloaded");
    }
    receiver->version = file_version_of(response);
    if (file_version_lasts(receiver->version))
        receiver->version.size = 0; /* it may be that of the compressed form */
    Str head = str_from(file_version_text(receiver->arena, receiver->version));
    receiver->content_start = head.len;
    receiver->size = 0;
    progress_expect(receiver->progress, response->total);
    return check_size(response->total, err) && os_file_truncate(&receiver->file, 0, err) &&
           os_file_write_at(&receiver->file, 0, head, err);
}

static bool write_copy(void *self, Str bytes, Err *err) {
    ListingReceiver *receiver = self;
    uint64_t offset = receiver->content_start + receiver->size;
    receiver->size += bytes.len;
    progress_add(receiver->progress, bytes.len);
    return check_size(receiver->size, err) && os_file_write_at(&receiver->file, offset, bytes, err);
}

static void take_up_partial(ListingReceiver *receiver) {
    Source file, content;
    Err nothing_there;
    if (os_file_source(&receiver->file, &file, &nothing_there) &&
        split_copy(receiver->arena, file, &receiver->version, &content, &nothing_there) &&
        file_version_lasts(receiver->version)) {
        receiver->content_start = file.size - content.size;
        receiver->size = content.size;
    }
}

static bool receive(Http *http, ListingReceiver *receiver, HttpRequest request,
                    HttpResponse *response, Err *err) {
    request.resume_at = &receiver->size;
    if (http_get(http, receiver->arena, &request, response, err))
        return true;
    request.resume_at = NULL;
    return (receiver->has_changed || response->status == 416) &&
           http_get(http, receiver->arena, &request, response, err);
}

static const char *copy_path(const Cache *cache, Arena *arena, const char *url) {
    return str_format(arena, "%s/" CACHE_LISTINGS "/%s", cache->folder,
                      digest_hex(sha256_of(str_from(url))).text);
}

bool listing_fetch(const Cache *cache, Http *http, Arena *arena, const char *url,
                   Progress *progress, HttpResponse *response, Source *out, Err *err) {
    const char *path = copy_path(cache, arena, url);
    const char *partial =
        str_format(arena, "%s/" CACHE_PARTIAL "/%s", cache->folder, path_name(path));
    AUTO(receiver_free) ListingReceiver receiver = {.arena = arena, .progress = progress};
    FileVersion held = {0};
    Err no_copy;
    *response = (HttpResponse){0};
    if (!os_make_dirs(path_parent(arena, path), err) ||
        !os_file_open_locked(&receiver.file, partial, true, err))
        return false;
    if (!open_copy(arena, path, &held, out, &no_copy))
        held = (FileVersion){0};
    HttpRequest request = {.url = url,
                           .etag = held.etag,
                           .last_modified = held.last_modified,
                           .compressed = true,
                           .begin = begin_copy,
                           .body = {.write = write_copy, .self = &receiver}};
    take_up_partial(&receiver);
    bool answered = receive(http, &receiver, request, response, err);
    if (response->status == 304 || (!answered && receiver.size == 0))
        os_remove_file(partial);
    if (!answered || response->status == 304)
        return answered;
    return os_file_sync(&receiver.file, err) && os_replace(partial, path, err) &&
           open_copy(arena, path, &held, out, err);
}

void listing_forget(const Cache *cache, const char *url) {
    AUTO(arena_free) Arena scratch = {0};
    os_remove_file(copy_path(cache, &scratch, url));
}
