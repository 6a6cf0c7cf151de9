#include "builder/planner/stored_plan.h"

#include "builder/archive/zip.h"
#include "builder/planner/linkage.h"
#include "builder/planner/plan_cache.h"
#include "builder/planner/windows_plan.h"
#include "builder/sources/conda/package.h"
#include "builder/sources/nvidia/layout.h"
#include "builder/sources/pypi/wheel.h"
#include "core/base/text.h"
#include "core/os/progress.h"

/* For decoders and the plans being made. With the rest of the program, it stays under 300 MiB. */
#define MEMORY_BUDGET (224 * MIB)
/* What planning takes for each file, as measured on a package of 40,000. */
#define BYTES_PER_FILE (4 * KIB)

typedef struct {
    size_t package;
    uint64_t cost;
    Arena *arena; /* for what outlives the task */
    bool is_taken;
} PlanTask;

typedef struct {
    const PlanOptions *options;
    StoredPlan *stored_plans;
    VEC(PlanTask) tasks;
    OsBudget *budget;
    OsMutex *mutex;
    Progress progress;
} PlanQueue;

bool plan_spool_open(Arena *arena, const char *folder, PlanSpool *out, Err *err) {
    *out = (PlanSpool){.folder = folder, .file = os_file_new(arena), .mutex = os_mutex_new(arena)};
    return os_file_open_scratch(out->file, folder, err) &&
           os_file_source(out->file, &out->content, err);
}

bool plan_spool_append(PlanSpool *spool, Str bytes, Source *out, Err *err) {
    AUTO(os_unlock) OsMutex *held = os_lock(spool->mutex);
    uint64_t offset = spool->content.size;
    spool->content.size += bytes.len;
    return os_file_write_at(spool->file, offset, bytes, err) &&
           source_slice(spool->content, offset, bytes.len, out, err);
}

bool plan_spool_store(PlanSpool *spool, const PackagePlan *plan, StoredPlan *stored, Err *err) {
    for (PlanSection section = 0; section < SECTION_COUNT; section++) {
        AUTO(buf_free) Buf lines = {0};
        for (size_t i = 0; i < plan->entries.len; i++) {
            const PlanEntry *entry = &plan->entries.items[i];
            if (plan_section(entry->op) != section)
                continue;
            if (!plan_check(entry, err))
                return false;
            plan_write(&lines, entry);
        }
        if (!plan_spool_append(spool, buf_str(&lines), &stored->sections[section], err))
            return false;
    }
    return plan_spool_append(spool, plan->metadata, &stored->metadata, err);
}

/* How many files a tar has is not known before it is read. A 7z file's window is not ours to limit.
 */
static bool estimate_extra_file_memory(const LockedPackage *package, Source file, uint64_t *out,
                                       Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    FileType type;
    *out = 0;
    if (package->extra_file->use < USE_UNPACK)
        return true;
    if (!file_type_of(&scratch, file, &type, err))
        return false;
    bool has_small_window = type.kind != FILE_TYPE_7Z && type.payload.codec != CODEC_XZ &&
                            type.payload.codec != CODEC_ZSTD;
    *out = has_small_window ? MEMORY_BUDGET / 3 : MEMORY_BUDGET;
    return true;
}

static bool estimate_memory(const LockedPackage *package, Source archive, uint64_t *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Contents contents;
    ZipEntries entries;
    if (package->extra_file)
        return estimate_extra_file_memory(package, archive, out, err);
    if (package->kind == PACKAGE_WHEEL) {
        if (!zip_list(&scratch, archive, &entries, err))
            return false;
        *out = entries.len * BYTES_PER_FILE;
    } else {
        if (!contents_open(&scratch, package, archive, &contents, err))
            return false;
        *out = contents_memory(&contents) + contents_guess_files(&contents) * BYTES_PER_FILE;
    }
    return true;
}

static bool plan_extra_file(const PlanQueue *queue, const PlanTask *task, Arena *arena,
                            const ArchiveRequest *request, PackagePlan *out, Err *err) {
    const LockedPackage *package = &queue->options->lock->packages.items[task->package];
    StoredPlan *stored = &queue->stored_plans[task->package];
    ExtraFilePlan planned;
    if (!(package->extra_file->use == USE_LAY_OUT
              ? part_plan(arena, queue->options->toolkit, package, request, &planned, err)
              : extra_file_plan(arena, package, request, &planned, err)))
        return false;
    *out = planned.plan;
    stored->repacked = planned.repacked;
    if (planned.repacked_member)
        stored->repacked_member = str_copy(task->arena, str_from(planned.repacked_member));
    return true;
}

static bool plan_package(const PlanQueue *queue, const PlanTask *task, Arena *arena, Source archive,
                         PackagePlan *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const PlanOptions *options = queue->options;
    const LockedPackage *package = &options->lock->packages.items[task->package];
    BinaryBuffer binary_buffer = {.arena = &scratch, .folder = options->spool->folder};
    Contents contents;
    if (package->extra_file)
        return plan_extra_file(queue, task, arena,
                               &(ArchiveRequest){.cache = options->cache,
                                                 .path = options->paths->items[task->package],
                                                 .file = archive,
                                                 .lasting = task->arena,
                                                 .binary_buffer = &binary_buffer},
                               out, err);
    if (package->kind == PACKAGE_WHEEL)
        return wheel_plan(arena, package, archive, options->layout, &binary_buffer, out, err);
    if (!contents_open(arena, package, archive, &contents, err))
        return false;
    contents.binary_buffer = &binary_buffer;
    return contents_scan(arena, archive, &contents, err) &&
           conda_package_plan(arena, package, &contents, options->layout, out, err);
}

static TextList copy_list(Arena *arena, const TextList *list) {
    TextList copy = {0};
    for (size_t i = 0; i < list->len; i++)
        list_add(arena, &copy, text_make_utf8(arena, str_from(list->items[i])));
    return copy;
}

static Linkable linkable_of(Arena *arena, const PlanEntry *entry) {
    return (Linkable){.path = str_copy(arena, str_from(entry->path)),
                      .target = entry->target ? str_copy(arena, str_from(entry->target)) : NULL,
                      .binary = entry->binary ? binary_copy(arena, entry->binary) : NULL};
}

static bool store_plan(PlanQueue *queue, const PlanTask *task, Source archive, uint64_t memory,
                       Err *err) {
    AUTO(os_budget_return)
    OsReservation reservation = os_budget_take(queue->budget, memory + BINARY_BUFFER_MEMORY);
    AUTO(arena_free) Arena scratch = {0};
    const LockedPackage *package = &queue->options->lock->packages.items[task->package];
    StoredPlan *stored = &queue->stored_plans[task->package];
    Meter meter = {.source = archive, .progress = &queue->progress, .counted = 0};
    PackagePlan plan;
    if (!plan_package(queue, task, &scratch, meter_source(&meter), &plan, err) ||
        (queue->options->layout->windows && !windows_fit_plan(&scratch, &plan, err)) ||
        !plan_spool_store(queue->options->spool, &plan, stored, err))
        return false;
    progress_add(meter.progress, meter.source.size - meter.counted);
    stored->notices = copy_list(task->arena, &plan.notices);
    stored->warnings = copy_list(task->arena, &plan.warnings);
    for (size_t i = 0; i < plan.entries.len; i++)
        if (linkage_wants(queue->options->facts, &plan.entries.items[i]))
            VEC_PUSH(task->arena, &stored->linkables,
                     linkable_of(task->arena, &plan.entries.items[i]));
    plan_cache_store(queue->options, package, stored, plan.uses_python);
    return true;
}

/* The costliest whose file is there. */
static const PlanTask *take_task(PlanQueue *queue) {
    AUTO(os_unlock) OsMutex *held = os_lock(queue->mutex);
    for (PlanTask *task = queue->tasks.items; task < queue->tasks.items + queue->tasks.len;
         task++) {
        if (!task->is_taken && fetch_has(queue->options->fetch, task->package)) {
            task->is_taken = true;
            return task;
        }
    }
    return NULL;
}

static bool run_task(void *context, size_t turn, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    PlanQueue *queue = context;
    const PlanTask *task = NULL;
    (void)turn;
    while (!(task = take_task(queue)))
        if (!os_sleep(10, err))
            return false;
    const LockedPackage *package = &queue->options->lock->packages.items[task->package];
    StoredPlan *stored = &queue->stored_plans[task->package];
    Source archive;
    uint64_t memory = 0;
    bool is_known = false;
    stored->owner = package->extra_file
                        ? package->file
                        : str_format(task->arena, "%s %s", package->name, package->version);
    stored->cost = task->cost;
    if (!plan_cache_load(task->arena, queue->options, package, stored, &is_known, err))
        return false;
    progress_skip(&queue->progress, is_known ? package->size : 0);
    return is_known ||
           (os_open_source(&scratch, queue->options->paths->items[task->package], &archive, err) &&
            estimate_memory(package, archive, &memory, err) &&
            store_plan(queue, task, archive, memory, err)) ||
           err_wrap(err, "%s", package->file);
}

/* For each stored byte, bzip2 takes about eight times as long as zstd, and deflate twice. */
static uint64_t cost_of(const LockedPackage *package) {
    return package->size * (package->kind != PACKAGE_CONDA              ? 2
                            : str_ends(str_from(package->file), ".bz2") ? 8
                                                                        : 1);
}

static int costliest_first(const void *a, const void *b) {
    const PlanTask *left = a, *right = b;
    return left->cost != right->cost ? COMPARE(right->cost, left->cost)
                                     : COMPARE(left->package, right->package);
}

static bool downloads_are_over(const void *fetch) { return fetch_has_all(fetch); }

bool plan_packages_as_fetched(Arena *arena, const PlanOptions *options, StoredPlan *stored_plans,
                              Err *err) {
    const Lock *lock = options->lock;
    PlanQueue queue = {.options = options,
                       .stored_plans = stored_plans,
                       .budget = os_budget_new(arena, MEMORY_BUDGET),
                       .mutex = os_mutex_new(arena)};
    progress_start(&queue.progress, options->cache->console, "Planning", 0);
    queue.progress.may_show = downloads_are_over;
    queue.progress.context = options->fetch;
    for (size_t i = 0; i < lock->packages.len; i++) {
        VEC_PUSH(arena, &queue.tasks,
                 (PlanTask){.package = i,
                            .cost = cost_of(&lock->packages.items[i]),
                            .arena = arena_child(arena)});
        progress_expect(&queue.progress, lock->packages.items[i].size);
    }
    VEC_SORT(&queue.tasks, costliest_first);
    if (!os_parallel(queue.tasks.len, os_worker_count(), run_task, &queue, err))
        return false;
    progress_finish(&queue.progress);
    return true;
}
