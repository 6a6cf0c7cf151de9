#include "builder/cache/listing.h"

#include "builder/cache/sha256.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/os/dir.h"

/* A stored copy starts with two lines, its ETag and its Last-Modified, so that they and the
 * content are replaced together. */
#define VALIDATORS_MAX KIB

typedef struct {
    Arena *arena;
    const char *path;
    OsTemp temp;
    uint64_t size;
    Progress *progress;
} ListingReceiver;

static void receiver_free(ListingReceiver *receiver) { os_temp_discard(&receiver->temp); }

static bool open_copy(Arena *arena, const char *path, HttpRequest *validators, Source *out,
                      Err *err) {
    Source file;
    Str start, etag, modified, rest;
    if (!os_open_source(arena, path, &file, err) ||
        !source_load(arena, file, 0, MIN(VALIDATORS_MAX, file.size), &start, err))
        return false;
    if (!str_cut(start, "\n", &etag, &rest) || !str_cut(rest, "\n", &modified, &rest))
        return err_set(err, ERR_INTEGRITY, "'%s' is damaged", path);
    validators->etag = etag.len ? str_copy(arena, etag) : NULL;
    validators->last_modified = modified.len ? str_copy(arena, modified) : NULL;
    uint64_t skipped = start.len - rest.len;
    return source_slice(file, skipped, file.size - skipped, out, err);
}

static const char *storable(const char *header) {
    return header && strlen(header) < VALIDATORS_MAX / 2 ? header : "";
}

static bool check_size(uint64_t size, Err *err) {
    return size <= LIMIT_REPODATA_BYTES ||
           err_set(err, ERR_INPUT, "it is larger than the limit of 2 GiB");
}

static bool begin_copy(void *self, const HttpResponse *response, Err *err) {
    ListingReceiver *receiver = self;
    const char *validators = str_format(receiver->arena, "%s\n%s\n", storable(response->etag),
                                        storable(response->last_modified));
    os_temp_discard(&receiver->temp);
    receiver->size = 0;
    progress_expect(receiver->progress, response->total);
    return check_size(response->total, err) &&
           os_temp_open(&receiver->temp, receiver->path, OS_MODE_PLAIN, err) &&
           os_file_write(&receiver->temp.file, str_from(validators), err);
}

static bool write_copy(void *self, Str bytes, Err *err) {
    ListingReceiver *receiver = self;
    receiver->size += bytes.len;
    progress_add(receiver->progress, bytes.len);
    return check_size(receiver->size, err) && os_file_write(&receiver->temp.file, bytes, err);
}

static const char *copy_path(const Cache *cache, Arena *arena, const char *url) {
    return str_format(arena, "%s/" CACHE_LISTINGS "/%s", cache->folder,
                      digest_hex(sha256_of(str_from(url))).text);
}

bool listing_fetch(const Cache *cache, Http *http, Arena *arena, const char *url,
                   Progress *progress, HttpResponse *response, Source *out, Err *err) {
    const char *path = copy_path(cache, arena, url);
    AUTO(receiver_free)
    ListingReceiver receiver = {.arena = arena, .path = path, .progress = progress};
    HttpRequest request = {
        .url = url, .compressed = true, .begin = begin_copy, .body = {write_copy, &receiver}};
    Err no_copy;
    *response = (HttpResponse){0};
    bool held = open_copy(arena, path, &request, out, &no_copy);
    if (!os_make_dirs(path_parent(arena, path), err) ||
        !http_get(http, arena, &request, response, err))
        return false;
    if (held && response->status == 304)
        return true;
    return os_temp_commit(&receiver.temp, err) && open_copy(arena, path, &request, out, err);
}

void listing_forget(const Cache *cache, const char *url) {
    AUTO(arena_free) Arena scratch = {0};
    os_remove_file(copy_path(cache, &scratch, url));
}
