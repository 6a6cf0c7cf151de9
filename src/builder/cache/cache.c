#include "builder/cache/cache.h"

#include "builder/cache/entry.h"
#include "builder/cache/hashed_files.h"
#include "builder/cache/sha256.h"
#include "builder/http/file_version.h"
#include "builder/http/url.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/os/access.h"
#include "core/os/process.h"
#include "core/os/progress.h"
#include "core/os/room.h"

#include <sodium.h>

#define SMALL_DOWNLOAD_BYTES (32 * MIB)
#define PARALLEL_DOWNLOADS 6

typedef struct {
    Download *download;
    bool cached;
    const char *borrowed; /* where it lies, if that is outside the cache */
} DownloadTask;

typedef struct {
    const Cache *cache;
    VEC(DownloadTask) tasks;
    Progress progress;
} Batch;

/* One file on its way into the cache. */
typedef struct {
    Arena arena;
    Download *download;
    Progress *progress;
    OsFile file;
    Sha256 hash;
    uint64_t size;
    bool resumed;

    /* For a file without a hash. */
    const Cache *cache;
    const char *partial_key;
    FileVersion version; /* of the bytes in `file` */
    bool has_changed;    /* once, so it is not resumed again */
    FileVersion held;    /* of the copy that the cache has */
    bool is_current;
} Transfer;

static void transfer_free(Transfer *transfer) {
    os_file_close(&transfer->file);
    sha256_free(&transfer->hash);
    arena_free(&transfer->arena);
}

bool cache_open(Arena *arena, const char *folder, Console *console, Cache *out, Err *err) {
    const char *base = os_user_folder(arena, OS_FOLDER_CACHE);
    folder = folder ? folder : os_env("GAPCRATE_CACHE_DIR");
    if (!folder && !base) {
        err_set(err, ERR_INPUT, "there is no place for the download cache: HOME is not set");
        return err_hint(err, "name a folder with --cache-dir");
    }
    folder = os_absolute_path(arena, folder ? folder : path_join(arena, base, "gapcrate"));
    *out = (Cache){.folder = folder,
                   .console = console,
                   .hashed = hashed_files_new(arena),
                   .small_downloads = ARENA_NEW(arena, atomic_uint_least64_t, 1)};
    if (os_make_dirs(path_join(arena, folder, CACHE_FILES), err) &&
        os_make_dirs(path_join(arena, folder, CACHE_PARTIAL), err) &&
        os_make_dirs(path_join(arena, folder, CACHE_ENTRIES), err))
        return true;
    return err_hint(err, "name another place for the download cache with --cache-dir");
}

static const char *path_in(Arena *arena, const Cache *cache, const char *folder, Digest name) {
    return str_format(arena, "%s/%s/%s", cache->folder, folder, digest_hex(name).text);
}

const char *cache_path(const Cache *cache, Arena *arena, Digest sha256) {
    return path_in(arena, cache, CACHE_FILES, sha256);
}

static bool note_arrival(DownloadTask *task) {
    task->cached = true;
    if (task->download->has_arrived) {
        *task->download->has_arrived = true;
        os_wake_waiters();
    }
    return true;
}

static bool check_size(const Download *download, uint64_t size, Err *err) {
    if (download->size == 0 || download->size == size)
        return true;
    err_set(err, ERR_INTEGRITY, "%s has %ju bytes, not the listed %ju", download->name, size,
            download->size);
    return err_hint(err, "make the lock again");
}

static bool look_up_borrowed(const Cache *cache, DownloadTask *task, Err *err) {
    task->borrowed = borrowed_find(cache, task->download->sha256);
    if (!task->borrowed)
        return true;
    uint64_t size = os_stat(task->borrowed).size;
    if (!check_size(task->download, size, err))
        return false;
    task->download->size = size;
    return note_arrival(task);
}

static bool look_up(const Cache *cache, DownloadTask *task, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Download *download = task->download;
    const char *path = path_in(&scratch, cache, CACHE_FILES, download->sha256);
    Source source;
    Digest actual = download->sha256;
    if (!download->has_sha256)
        return true;
    if (os_stat(path).kind != OS_FILE)
        return look_up_borrowed(cache, task, err);
    if (!os_open_source(&scratch, path, &source, err))
        return os_stat(path).is_private; /* then it is another user's */
    if (!hashed_in_cache(cache, actual) && !sha256_of_source(source, &actual, err))
        return false;
    if (!digest_equal(actual, download->sha256)) {
        console_warn(cache->console, "the cached copy of %s is damaged, and was deleted",
                     download->name);
        os_remove_file(path);
        return true;
    }
    if (!check_size(download, source.size, err))
        return false;
    if (download->is_private)
        os_make_private(path);
    os_touch(path); /* pruning goes by the last use */
    hashed_note_in_cache(cache, actual);
    download->size = source.size;
    return note_arrival(task);
}

static bool restart(Transfer *transfer, Err *err) {
    progress_expect(transfer->progress, transfer->size);
    sha256_free(&transfer->hash);
    transfer->size = 0;
    transfer->resumed = false;
    return os_file_truncate(&transfer->file, 0, err);
}

/* Without a hash, only the server can show that two halves belong together. */
static bool follow_version(Transfer *transfer, const HttpResponse *response, Err *err) {
    transfer->is_current =
        file_version_lasts(transfer->held) && file_version_matches(transfer->held, response);
    if (transfer->is_current)
        return err_set(err, ERR_OTHER, "the cache has it");
    if (response->start > 0 && !file_version_matches(transfer->version, response)) {
        transfer->resumed = transfer->has_changed = true;
        return err_set(err, ERR_INTEGRITY, "it changed while it was being downloaded");
    }
    transfer->version = file_version_of(response);
    cache_entry_store(transfer->cache, transfer->partial_key,
                      str_from(file_version_text(&transfer->arena, transfer->version)));
    return true;
}

static bool begin_body(void *self, const HttpResponse *response, Err *err) {
    Transfer *transfer = self;
    if (!transfer->download->has_sha256 && !follow_version(transfer, response, err))
        return false;
    if (transfer->download->size == 0 && transfer->size == 0)
        progress_expect(transfer->progress, response->total);
    if (response->start == transfer->size) {
        transfer->resumed = transfer->size > 0;
        return true;
    }
    if (response->start == 0)
        return restart(transfer, err);
    transfer->resumed = true;
    return err_set(err, ERR_INTEGRITY, "the server sent another range than was asked for");
}

static bool write_body(void *self, Str bytes, Err *err) {
    Transfer *transfer = self;
    uint64_t limit = transfer->download->size ? transfer->download->size : LIMIT_BUNDLE_BYTES;
    if (transfer->size + bytes.len > limit) {
        err_set(err, ERR_INTEGRITY, "the server sent more than the expected %ju bytes", limit);
        return err_hint(err, "this mirror's copy is not the expected file; try another mirror");
    }
    if (!os_file_write_at(&transfer->file, transfer->size, bytes, err))
        return false;
    sha256_add(&transfer->hash, bytes);
    transfer->size += bytes.len;
    progress_add(transfer->progress, bytes.len);
    return true;
}

static const char *diagnosis_of(Transfer *transfer) {
    const Download *download = transfer->download;
    Source received;
    Err unreadable;
    if (!download->diagnose || !os_file_source(&transfer->file, &received, &unreadable))
        return "";
    return msg_format(&transfer->arena, " %s. It",
                      download->diagnose(&transfer->arena, received, download->size));
}

static bool check_hash(Transfer *transfer, const char *url, Err *err) {
    Download *download = transfer->download;
    Digest actual = sha256_finish(&transfer->hash);
    if (download->has_sha256 && !digest_equal(actual, download->sha256)) {
        err_set(err, ERR_INTEGRITY, "%s%s has the SHA-256 %s, not the expected %s",
                url_shown(&transfer->arena, url), diagnosis_of(transfer), digest_hex(actual).text,
                digest_hex(download->sha256).text);
        return err_hint(err, "the mirror or a proxy sent a different file; try another mirror, or, "
                             "if the file was really replaced, make the lock again");
    }
    download->sha256 = actual;
    download->has_sha256 = true;
    return check_size(download, transfer->size, err);
}

/* The copy that `key` led to last time, if the cache still has it. */
static bool find_held(Transfer *transfer, const char *key, Download *out) {
    DownloadTask task = {.download = out};
    Str entry;
    Err damaged;
    *out = (Download){.name = transfer->download->name, .has_sha256 = true};
    return cache_entry_load(&transfer->arena, transfer->cache, key, &entry) &&
           file_version_take(&transfer->arena, &entry, &transfer->held) &&
           digest_parse(entry, &out->sha256) && look_up(transfer->cache, &task, &damaged) &&
           task.cached && !task.borrowed;
}

static bool receive_unhashed(Transfer *transfer, HttpRequest request, HttpResponse *response,
                             Err *err) {
    Arena *arena = &transfer->arena;
    Download *download = transfer->download, held = {0};
    const char *key = str_format(arena, "download %s", request.url);
    if (url_is_file(request.url) || !find_held(transfer, key, &held))
        transfer->held = (FileVersion){0};
    request.etag = transfer->held.etag;
    request.last_modified = transfer->held.last_modified;
    request.resume_at = transfer->has_changed ? NULL : request.resume_at;
    bool answered = http_get(download->http, arena, &request, response, err);
    transfer->is_current |= answered && response->status == 304;
    if (transfer->is_current) {
        download->has_sha256 = true;
        download->sha256 = held.sha256;
        transfer->size = held.size;
        return check_size(download, held.size, err);
    }
    if (!answered || !check_hash(transfer, request.url, err))
        return false;
    cache_entry_store(
        transfer->cache, key,
        str_from(str_format(arena, "%s%s", file_version_text(arena, transfer->version),
                            digest_hex(download->sha256).text)));
    return true;
}

static bool receive(Transfer *transfer, const char *url, HttpResponse *response, Err *err) {
    const Download *download = transfer->download;
    HttpRequest request = {.url = url,
                           .resume_at = &transfer->size,
                           .begin = begin_body,
                           .body = {.write = write_body, .self = transfer}};
    if (!download->has_sha256)
        return receive_unhashed(transfer, request, response, err);
    bool complete = download->size > 0 && transfer->size >= download->size;
    return (complete || http_get(download->http, &transfer->arena, &request, response, err)) &&
           check_hash(transfer, url, err);
}

static bool receive_from_any(Transfer *transfer, Err *err) {
    const TextList *urls = &transfer->download->urls;
    for (size_t i = 0; i < urls->len;) {
        HttpResponse response = {0};
        Err ignored;
        if (receive(transfer, urls->items[i], &response, err))
            return true;
        bool bad_bytes = err->kind == ERR_INTEGRITY || response.status == 416;
        bool blame_resuming =
            bad_bytes && transfer->size > 0 && (transfer->resumed || response.status == 416);
        if (bad_bytes && !restart(transfer, &ignored))
            return false;
        if (!blame_resuming && !http_not_found(&response))
            return false;
        if (!blame_resuming)
            i++;
    }
    return false;
}

static bool take_up_partial(Transfer *transfer, Err *err) {
    Source earlier;
    Str entry;
    if (!transfer->download->has_sha256 &&
        !(cache_entry_load(&transfer->arena, transfer->cache, transfer->partial_key, &entry) &&
          file_version_take(&transfer->arena, &entry, &transfer->version) &&
          file_version_lasts(transfer->version)))
        return os_file_truncate(&transfer->file, 0, err);
    if (!os_file_source(&transfer->file, &earlier, err) ||
        !source_copy(earlier, sha256_sink(&transfer->hash), err))
        return false;
    transfer->size = earlier.size;
    transfer->resumed = earlier.size > 0;
    progress_skip(transfer->progress, earlier.size);
    return true;
}

static bool lock_partial(const Cache *cache, Transfer *transfer, const char *path, Err *err) {
    if (!os_file_open_locked(&transfer->file, path, false, err))
        return false;
    if (os_file_is_open(&transfer->file))
        return true;
    console_status(cache->console, "Waiting for another build that is downloading %s",
                   transfer->download->name);
    return os_file_open_locked(&transfer->file, path, true, err);
}

static bool is_private_file(const char *url) {
    AUTO(arena_free) Arena scratch = {0};
    UrlParts parts;
    return url_is_file(url) && url_split(url, &parts) &&
           os_is_private(url_to_path(&scratch, parts.path));
}

static bool download_task(void *self, size_t index, Err *err) {
    Batch *batch = self;
    DownloadTask *task = &batch->tasks.items[index];
    Download *download = task->download;
    AUTO(transfer_free)
    Transfer transfer = {.download = download, .progress = &batch->progress, .cache = batch->cache};
    Digest key =
        download->has_sha256 ? download->sha256 : sha256_of(str_from(download->urls.items[0]));
    const char *partial = path_in(&transfer.arena, batch->cache, CACHE_PARTIAL, key);
    transfer.partial_key = str_format(&transfer.arena, "partial %s", digest_hex(key).text);
    if (!lock_partial(batch->cache, &transfer, partial, err) || !look_up(batch->cache, task, err))
        return false;
    if (task->cached) { /* another build finished it meanwhile */
        os_remove_file(partial);
        progress_skip(&batch->progress, download->size);
        return true;
    }
    if (download->is_private || is_private_file(download->urls.items[0]))
        os_make_private(partial);
    if (!take_up_partial(&transfer, err) || !receive_from_any(&transfer, err)) {
        if (os_stat(partial).size == 0)
            os_remove_file(partial);
        return err_wrap(err, "downloading %s", download->name);
    }
    download->size = transfer.size;
    if (transfer.is_current) {
        os_remove_file(partial);
        return note_arrival(task);
    }
    /* No sync is needed: an entry is hashed each time it is used. */
    return os_replace(partial, cache_path(batch->cache, &transfer.arena, download->sha256), err) &&
           note_arrival(task);
}

static bool look_up_task(void *self, size_t index, Err *err) {
    Batch *batch = self;
    return look_up(batch->cache, &batch->tasks.items[index], err);
}

static int largest_first(const void *a, const void *b) {
    const Download *left = ((const DownloadTask *)a)->download,
                   *right = ((const DownloadTask *)b)->download;
    return left->size != right->size ? COMPARE(right->size, left->size) : COMPARE(left, right);
}

/* The solver asks for small files one at a time, and these share one line. */
static void finish_progress(Batch *batch) {
    const Cache *cache = batch->cache;
    uint64_t bytes = batch->progress.done;
    if (batch->tasks.len > 1 || bytes >= SMALL_DOWNLOAD_BYTES) {
        progress_finish(&batch->progress);
        return;
    }
    progress_finish_if_long(&batch->progress);
    if (bytes == 0 || !cache->small_downloads || !cache->console->terminal)
        return;
    AUTO(arena_free) Arena scratch = {0};
    Label all = size_label(atomic_fetch_add(cache->small_downloads, bytes) + bytes);
    console_transient(cache->console,
                      msg_localize(&scratch, "Downloaded %s in small files", all.text));
}

static bool run_batch(const Cache *cache, Arena *arena, Downloads *downloads, OsTask *task,
                      size_t threads, Err *err) {
    Batch batch = {.cache = cache};
    progress_start(&batch.progress, cache->console, N_("Downloading"), 0);
    for (size_t i = 0; i < downloads->len; i++) {
        if (!downloads->items[i].path) {
            VEC_PUSH(arena, &batch.tasks, (DownloadTask){.download = &downloads->items[i]});
            progress_expect(&batch.progress, downloads->items[i].size);
        }
    }
    VEC_SORT(&batch.tasks, largest_first);
    if (!os_parallel(batch.tasks.len, threads, task, &batch, err))
        return false;
    for (size_t i = 0; i < batch.tasks.len; i++) {
        Download *download = batch.tasks.items[i].download;
        const char *borrowed = batch.tasks.items[i].borrowed;
        if (batch.tasks.items[i].cached)
            download->path = borrowed ? borrowed : cache_path(cache, arena, download->sha256);
    }
    finish_progress(&batch);
    return true;
}

bool cache_look_up(const Cache *cache, Arena *arena, Downloads *downloads, Err *err) {
    return run_batch(cache, arena, downloads, look_up_task, os_worker_count(), err);
}

uint64_t cache_bytes_missing(const Cache *cache, const Downloads *downloads) {
    AUTO(arena_free) Arena scratch = {0};
    uint64_t bytes = 0;
    for (const Download *download = downloads->items; download != VEC_END(downloads); download++) {
        if (download->path)
            continue;
        uint64_t held = os_stat(path_in(&scratch, cache, CACHE_PARTIAL, download->sha256)).size;
        bytes += download->size - MIN(held, download->size);
    }
    return bytes;
}

bool cache_check_room(const Cache *cache, uint64_t bytes, Err *err) {
    return room_check(cache->folder, bytes, N_("the download cache"), err) ||
           err_hint(err, "free some space, as `gapcrate cache prune` does, or put the cache on "
                         "another disk with --cache-dir");
}

bool cache_download(const Cache *cache, Arena *arena, Downloads *downloads, Err *err) {
    return cache_check_room(cache, cache_bytes_missing(cache, downloads), err) &&
           run_batch(cache, arena, downloads, download_task, PARALLEL_DOWNLOADS, err);
}

bool cache_fetch(const Cache *cache, Arena *arena, Downloads *downloads, Err *err) {
    return cache_look_up(cache, arena, downloads, err) &&
           cache_download(cache, arena, downloads, err);
}

bool cache_adopt(const Cache *cache, Arena *arena, const char *path, Download *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Source content;
    if (!os_open_source(&scratch, path, &content, err) ||
        !sha256_of_source(content, &out->sha256, err))
        return false;
    out->has_sha256 = true;
    out->size = content.size;
    out->path = path_in(arena, cache, CACHE_FILES, out->sha256);
    if (out->is_private)
        os_make_private(path);
    if (!os_replace(path, out->path, err))
        return false;
    hashed_note_in_cache(cache, out->sha256);
    return true;
}

static void remove_folder(void *folder) { os_remove_tree(folder); }

bool cache_work_folder(const Cache *cache, Arena *arena, const char **out, Err *err) {
    char *folder = str_format(arena, "%s/" CACHE_WORK "/" CACHE_OWN_PREFIX "%08x", cache->folder,
                              (unsigned)randombytes_random());
    if (!os_make_dirs(folder, err))
        return false;
    os_make_private(folder);
    arena_defer(arena, remove_folder, folder);
    *out = folder;
    return true;
}
