/* Shares out the plan's streams among the workers. */
#include "unpack/install/reuse.h"

/* For decoders and entries. Each worker also holds a frame; on two, all stays under 256 MiB. */
#define MEMORY_BUDGET (176 * MIB)
/* A job ends at the first stream after this many entries, so that huge wheels are shared out. */
#define JOB_ENTRIES 8192
#define BYTES_PER_ENTRY KIB
/* Each holds 65 MiB, and together they outrun any disk. */
#define COMPACT_WORKERS_MAX 8

typedef struct {
    Site *site;
    OsMutex *mutex;
    OsBudget *budget;
} Crew;

/* Neighbouring streams of one member, with their files. */
typedef struct {
    Arena arena;
    PlanEntries entries;
    OsLease lease;
} Job;

static void job_free(Job *job) {
    arena_free(&job->arena);
    if (job->lease.budget)
        os_budget_return(&job->lease);
}

static size_t count_twins(const PlanEntry *first, const PlanEntry *end) {
    const PlanEntry *twin = first + 1;
    while (twin < end && twin->op == PLAN_FILE && twin->offset == first->offset &&
           twin->size == first->size)
        twin++;
    return (size_t)(twin - first);
}

static bool reuse_job(const Site *site, const Job *job, Err *err) {
    for (size_t i = 0; i < job->entries.len; i++)
        if (job->entries.items[i].op == PLAN_FILE && !reuse_file(site, &job->entries.items[i], err))
            return false;
    return true;
}

static bool run_job(const Crew *crew, const Job *job, Cursor *cursor, Err *err) {
    AUTO(decoder_close) Decoder decoder = {0};
    const PlanEntry *entry = job->entries.items, *end = entry + job->entries.len;
    const Site *site = crew->site;
    Source member;
    if (list_has(&site->bundle->manifest.base.members, entry->stream.member))
        return site->only || reuse_job(site, job, err);
    if (!cursor_member(cursor, entry->stream.member, &member, err))
        return false;
    while (entry < end) {
        if (entry->op == PLAN_STREAM) {
            decoder_close(&decoder);
            if (!decoder_open(&decoder, member, &entry->stream, err))
                return false;
            entry++;
        } else {
            size_t count = count_twins(entry, end);
            if (!install_twins(site, entry, count, &decoder, err))
                return false;
            entry += count;
        }
    }
    return true;
}

static bool belongs_to(const Job *job, const PlanEntry *entry) {
    if (!entry || plan_section(entry->op) != SECTION_STREAMS)
        return false;
    return entry->op == PLAN_FILE || job->entries.len == 0 ||
           (job->entries.len < JOB_ENTRIES &&
            text_equal(entry->stream.member, job->entries.items[0].stream.member));
}

static bool is_wanted(const Site *site, const PlanEntry *entry) {
    AUTO(arena_free) Arena scratch = {0};
    return !site->only || entry->op == PLAN_STREAM ||
           map_get(site->only, plan_identity(&scratch, entry));
}

static bool take_job(Crew *crew, Job *job, Err *err) {
    AUTO(os_unlock) OsMutex *held = os_lock(crew->mutex);
    Site *site = crew->site;
    uint64_t decoder_bytes = 0;
    while (belongs_to(job, site->next)) {
        if (is_wanted(site, site->next))
            VEC_PUSH(&job->arena, &job->entries, plan_copy(&job->arena, site->next));
        decoder_bytes = MAX(decoder_bytes, codec_memory(&site->next->stream));
        if (!plan_next(site->plan, &site->next, err))
            return false;
    }
    /* Waiting here, with the plan held, keeps the other workers from loading further jobs. */
    if (job->entries.len > 0)
        job->lease =
            os_budget_take(crew->budget, decoder_bytes + job->entries.len * BYTES_PER_ENTRY);
    return true;
}

static bool work(void *context, size_t worker, Err *err) {
    Crew *crew = context;
    AUTO(cursor_free) Cursor cursor = {.bundle = crew->site->bundle};
    (void)worker;
    for (;;) {
        AUTO(job_free) Job job = {0};
        if (!take_job(crew, &job, err))
            return false;
        if (job.entries.len == 0)
            return true;
        if (!run_job(crew, &job, &cursor, err))
            return false;
    }
}

bool install_streams(Site *site, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Crew crew = {site, os_mutex_new(&scratch), os_budget_new(&scratch, MEMORY_BUDGET)};
    size_t workers =
        MIN(os_worker_count(), site->bundle->manifest.is_compact ? COMPACT_WORKERS_MAX : SIZE_MAX);
    return os_parallel(workers, workers, work, &crew, err);
}
