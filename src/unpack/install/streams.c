/* Shares out the plan's streams among the workers. */
#include "unpack/install/reuse.h"

/* For decoders and entries. Each worker also holds a frame; on two, all stays under 160 MiB. */
#define MEMORY_BUDGET (120 * MIB)
/* A job ends at the first stream after this many entries, so that huge wheels are shared out. */
#define JOB_ENTRIES 8192
#define BYTES_PER_ENTRY KIB
/* Each holds 65 MiB, and together they outrun any disk. */
#define COMPACT_WORKERS_MAX 8

typedef struct {
    InstallContext *install;
    OsMutex *mutex;
    OsBudget *budget;
} StreamWorkers;

/* Neighbouring streams of one member, with their files. */
typedef struct {
    Arena arena;
    PlanEntries entries;
    OsReservation reservation;
} StreamJob;

static void job_free(StreamJob *job) {
    arena_free(&job->arena);
    if (job->reservation.budget)
        os_budget_return(&job->reservation);
}

static size_t count_twins(const PlanEntry *first, const PlanEntry *end) {
    const PlanEntry *twin = first + 1;
    while (twin < end && twin->op == PLAN_FILE && twin->offset == first->offset &&
           twin->size == first->size)
        twin++;
    return (size_t)(twin - first);
}

static bool reuse_job(const InstallContext *install, const StreamJob *job, Err *err) {
    for (size_t i = 0; i < job->entries.len; i++)
        if (job->entries.items[i].op == PLAN_FILE &&
            !reuse_file(install, &job->entries.items[i], err))
            return false;
    return true;
}

static bool run_job(const StreamWorkers *workers, const StreamJob *job, MemberReader *member_reader,
                    Err *err) {
    AUTO(decoder_close) Decoder decoder = {0};
    const PlanEntry *entry = job->entries.items, *end = entry + job->entries.len;
    const InstallContext *install = workers->install;
    Source member;
    if (list_has(&install->bundle->manifest.base.members, entry->stream.member))
        return install->only || reuse_job(install, job, err);
    if (!member_reader_open(member_reader, entry->stream.member, &member, err))
        return false;
    while (entry < end) {
        if (entry->op == PLAN_STREAM) {
            decoder_close(&decoder);
            if (!decoder_open(&decoder, member, &entry->stream, err))
                return false;
            entry++;
        } else {
            size_t count = count_twins(entry, end);
            bool is_last = entry + count == end || entry[count].op == PLAN_STREAM;
            bool is_drained =
                is_last && decoder.has_checksum && install_relies_on_checksum(install, &decoder);
            if (!install_twins(install, entry, count, &decoder, err) ||
                (is_drained && !decoder_drain(&decoder, err)))
                return decoder.is_damaged && err_wrap(err, "%s", entry->path);
            entry += count;
        }
    }
    return true;
}

static bool belongs_to(const StreamJob *job, const PlanEntry *entry) {
    if (!entry || plan_section(entry->op) != SECTION_STREAMS)
        return false;
    return entry->op == PLAN_FILE || job->entries.len == 0 ||
           (job->entries.len < JOB_ENTRIES &&
            text_equal(entry->stream.member, job->entries.items[0].stream.member));
}

static bool is_wanted(const InstallContext *install, const PlanEntry *entry) {
    AUTO(arena_free) Arena scratch = {0};
    return !install->only || entry->op == PLAN_STREAM ||
           map_get(install->only, plan_identity(&scratch, entry));
}

static bool take_job(StreamWorkers *workers, StreamJob *job, Err *err) {
    AUTO(os_unlock) OsMutex *held = os_lock(workers->mutex);
    InstallContext *install = workers->install;
    uint64_t decoder_bytes = 0;
    while (belongs_to(job, install->next)) {
        if (is_wanted(install, install->next))
            VEC_PUSH(&job->arena, &job->entries, plan_copy(&job->arena, install->next));
        decoder_bytes = MAX(decoder_bytes, codec_memory(&install->next->stream));
        if (!plan_next(install->plan, &install->next, err))
            return false;
    }
    /* Waiting here, with the plan held, keeps the other workers from loading further jobs. */
    if (job->entries.len > 0)
        job->reservation =
            os_budget_take(workers->budget, decoder_bytes + job->entries.len * BYTES_PER_ENTRY);
    return true;
}

static bool work(void *self, size_t worker, Err *err) {
    StreamWorkers *workers = self;
    AUTO(member_reader_free) MemberReader member_reader = {.bundle = workers->install->bundle};
    (void)worker;
    for (;;) {
        AUTO(job_free) StreamJob job = {0};
        if (!take_job(workers, &job, err))
            return false;
        if (job.entries.len == 0)
            return true;
        if (!run_job(workers, &job, &member_reader, err))
            return false;
    }
}

bool install_streams(InstallContext *install, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    StreamWorkers workers = {.install = install,
                             .mutex = os_mutex_new(&scratch),
                             .budget = os_budget_new(&scratch, MEMORY_BUDGET)};
    size_t count = MIN(os_worker_count(),
                       install->bundle->manifest.is_compact ? COMPACT_WORKERS_MAX : SIZE_MAX);
    return os_parallel(count, count, work, &workers, err);
}
