#include "builder/cache/local_files.h"

#include "builder/cache/hashed_files.h"
#include "builder/cache/sha256.h"
#include "core/base/path.h"
#include "core/os/dir.h"
#include "core/os/progress.h"

/* A smaller file is copied, so that a lock still builds after the user has edited it. */
#define BORROWED_BYTES_MIN (32 * MIB)

typedef struct {
    const Cache *cache;
    const TextList *paths;
    Downloads *downloads;
    const char *work_folder;
    Progress progress;
} Intake;

static bool hash_file(void *self, size_t index, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Intake *intake = self;
    const char *path = intake->paths->items[index];
    Download *download = &intake->downloads->items[index];
    OsStat stat = os_stat(path);
    Meter meter = {.progress = &intake->progress};
    if (stat.kind == OS_SPECIAL)
        return err_set(err, ERR_INPUT, "'%s' is a pipe or a device, not a file", path);
    if (!os_open_source(&scratch, path, &meter.source, err) ||
        !sha256_of_source(meter_source(&meter), &download->sha256, err))
        return false;
    download->has_sha256 = true;
    download->size = meter.source.size;
    if (intake->cache->borrows && stat.size >= BORROWED_BYTES_MIN)
        borrowed_note(intake->cache, download->sha256, os_absolute_path(&scratch, path), stat);
    return true;
}

static bool copy_file(void *self, size_t index, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(os_file_close) OsFile original = {0};
    AUTO(os_file_close) OsFile copy = {0};
    Intake *intake = self;
    const char *path = intake->paths->items[index];
    const Download *download = &intake->downloads->items[index];
    const char *temporary = str_format(&scratch, "%s/%zu", intake->work_folder, index);
    Download copied = {.is_private = download->is_private};
    if (download->path)
        return true;
    if (!os_file_open(&original, path, err) || !os_file_open_locked(&copy, temporary, true, err))
        return false;
    if (!os_file_copy(&original, &copy, err) || !os_file_finish(&copy, err) ||
        !cache_adopt(intake->cache, &scratch, temporary, &copied, err))
        return false;
    progress_add(&intake->progress, copied.size);
    return digest_equal(copied.sha256, download->sha256) ||
           err_set(err, ERR_INPUT, "'%s' changed while it was being read", path);
}

static bool run_step(Intake *intake, const char *verb, OsTask *task, Err *err) {
    progress_start(&intake->progress, intake->cache->console, verb, 0);
    for (size_t i = 0; i < intake->paths->len; i++)
        if (!intake->downloads->items[i].path)
            progress_expect(&intake->progress, os_stat(intake->paths->items[i]).size);
    if (!os_parallel(intake->paths->len, os_worker_count(), task, intake, err))
        return false;
    progress_finish_if_long(&intake->progress);
    return true;
}

bool cache_take_local(const Cache *cache, Arena *arena, const TextList *paths, Downloads *downloads,
                      Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Intake intake = {.cache = cache, .paths = paths, .downloads = downloads};
    if (!run_step(&intake, "Hashing", hash_file, err) ||
        !cache_look_up(cache, arena, downloads, err) ||
        !cache_check_room(cache, cache_bytes_missing(cache, downloads), err) ||
        !cache_work_folder(cache, &scratch, &intake.work_folder, err))
        return false;
    if (!run_step(&intake, "Copying", copy_file, err))
        return false;
    for (size_t i = 0; i < downloads->len; i++)
        if (!downloads->items[i].path)
            downloads->items[i].path = cache_path(cache, arena, downloads->items[i].sha256);
    return true;
}
