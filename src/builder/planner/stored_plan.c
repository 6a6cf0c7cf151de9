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
    size_t pin;
    uint64_t cost;
    Arena *arena; /* for what outlives the task */
    bool is_taken;
} Task;

typedef struct {
    const PlanOrder *order;
    Fragment *fragments;
    VEC(Task) tasks;
    OsBudget *budget;
    OsMutex *mutex;
    Progress progress;
} Work;

bool spool_open(Arena *arena, const char *folder, Spool *out, Err *err) {
    *out = (Spool){.folder = folder, .file = os_file_new(arena), .mutex = os_mutex_new(arena)};
    return os_file_open_scratch(out->file, folder, err) &&
           os_file_source(out->file, &out->content, err);
}

bool spool_append(Spool *spool, Str bytes, Source *out, Err *err) {
    AUTO(os_unlock) OsMutex *held = os_lock(spool->mutex);
    uint64_t offset = spool->content.size;
    spool->content.size += bytes.len;
    return os_file_write_at(spool->file, offset, bytes, err) &&
           source_slice(spool->content, offset, bytes.len, out, err);
}

bool spool_store(Spool *spool, const PackagePlan *plan, Fragment *fragment, Err *err) {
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
        if (!spool_append(spool, buf_str(&lines), &fragment->sections[section], err))
            return false;
    }
    return spool_append(spool, plan->metadata, &fragment->metadata, err);
}

/* How many files a tar has is not known before it is read. A 7z file's window is not ours to limit.
 */
static bool estimate_cargo_memory(const Pin *pin, Source file, uint64_t *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Shape shape;
    *out = 0;
    if (pin->cargo->use < USE_UNPACK)
        return true;
    if (!shape_of(&scratch, file, &shape, err))
        return false;
    bool has_small_window = shape.kind != SHAPE_7Z && shape.payload.codec != CODEC_XZ &&
                            shape.payload.codec != CODEC_ZSTD;
    *out = has_small_window ? MEMORY_BUDGET / 3 : MEMORY_BUDGET;
    return true;
}

static bool estimate_memory(const Pin *pin, Source package, uint64_t *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Contents contents;
    ZipEntries entries;
    if (pin->cargo)
        return estimate_cargo_memory(pin, package, out, err);
    if (pin->kind == PIN_WHEEL) {
        if (!zip_list(&scratch, package, &entries, err))
            return false;
        *out = entries.len * BYTES_PER_FILE;
    } else {
        if (!contents_open(&scratch, pin, package, &contents, err))
            return false;
        *out = contents_memory(&contents) + contents_guess_files(&contents) * BYTES_PER_FILE;
    }
    return true;
}

static bool plan_cargo(const Work *work, const Task *task, Arena *arena, const Opening *opening,
                       PackagePlan *out, Err *err) {
    const Pin *pin = &work->order->lock->pins.items[task->pin];
    Fragment *fragment = &work->fragments[task->pin];
    CargoPlan planned;
    if (!(pin->cargo->use == USE_LAY_OUT
              ? part_plan(arena, work->order->toolkit, pin, opening, &planned, err)
              : cargo_plan(arena, pin, opening, &planned, err)))
        return false;
    *out = planned.plan;
    fragment->repacked = planned.repacked;
    if (planned.repacked_member)
        fragment->repacked_member = str_copy(task->arena, str_from(planned.repacked_member));
    return true;
}

static bool plan_package(const Work *work, const Task *task, Arena *arena, Source package,
                         PackagePlan *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const PlanOrder *order = work->order;
    const Pin *pin = &order->lock->pins.items[task->pin];
    Stash stash = {&scratch, order->spool->folder};
    Contents contents;
    if (pin->cargo)
        return plan_cargo(
            work, task, arena,
            &(Opening){order->cache, order->paths->items[task->pin], package, task->arena, &stash},
            out, err);
    if (pin->kind == PIN_WHEEL)
        return wheel_plan(arena, pin, package, order->layout, &stash, out, err);
    if (!contents_open(arena, pin, package, &contents, err))
        return false;
    contents.stash = &stash;
    return contents_scan(arena, package, &contents, err) &&
           conda_package_plan(arena, pin, &contents, order->layout, out, err);
}

static TextList copy_list(Arena *arena, const TextList *list) {
    TextList copy = {0};
    for (size_t i = 0; i < list->len; i++)
        list_add(arena, &copy, text_mend(arena, str_from(list->items[i])));
    return copy;
}

static Linkable linkable_of(Arena *arena, const PlanEntry *entry) {
    return (Linkable){str_copy(arena, str_from(entry->path)),
                      entry->target ? str_copy(arena, str_from(entry->target)) : NULL,
                      entry->binary ? binary_copy(arena, entry->binary) : NULL};
}

static bool make_fragment(Work *work, const Task *task, Source package, uint64_t memory, Err *err) {
    AUTO(os_budget_return) OsLease lease = os_budget_take(work->budget, memory + STASH_MEMORY);
    AUTO(arena_free) Arena scratch = {0};
    const Pin *pin = &work->order->lock->pins.items[task->pin];
    Fragment *fragment = &work->fragments[task->pin];
    Meter meter = {package, &work->progress, 0};
    PackagePlan plan;
    if (!plan_package(work, task, &scratch, meter_source(&meter), &plan, err) ||
        (work->order->layout->windows && !windows_fit_plan(&scratch, &plan, err)) ||
        !spool_store(work->order->spool, &plan, fragment, err))
        return false;
    progress_add(meter.progress, meter.source.size - meter.counted);
    fragment->notices = copy_list(task->arena, &plan.notices);
    fragment->warnings = copy_list(task->arena, &plan.warnings);
    for (size_t i = 0; i < plan.entries.len; i++)
        if (linkage_wants(work->order->facts, &plan.entries.items[i]))
            VEC_PUSH(task->arena, &fragment->linkables,
                     linkable_of(task->arena, &plan.entries.items[i]));
    fragment_remember(work->order, pin, fragment, plan.uses_python);
    return true;
}

/* The costliest whose file is there. */
static const Task *take_task(Work *work) {
    AUTO(os_unlock) OsMutex *held = os_lock(work->mutex);
    for (Task *task = work->tasks.items; task < work->tasks.items + work->tasks.len; task++) {
        if (!task->is_taken && fetch_has(work->order->fetch, task->pin)) {
            task->is_taken = true;
            return task;
        }
    }
    return NULL;
}

static bool run_task(void *context, size_t turn, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Work *work = context;
    const Task *task = NULL;
    (void)turn;
    while (!(task = take_task(work)))
        if (!os_sleep(10, err))
            return false;
    const Pin *pin = &work->order->lock->pins.items[task->pin];
    Fragment *fragment = &work->fragments[task->pin];
    Source package;
    uint64_t memory = 0;
    bool is_known = false;
    fragment->owner =
        pin->cargo ? pin->file : str_format(task->arena, "%s %s", pin->name, pin->version);
    fragment->cost = task->cost;
    if (!fragment_recall(task->arena, work->order, pin, fragment, &is_known, err))
        return false;
    progress_skip(&work->progress, is_known ? pin->size : 0);
    return is_known ||
           (os_open_source(&scratch, work->order->paths->items[task->pin], &package, err) &&
            estimate_memory(pin, package, &memory, err) &&
            make_fragment(work, task, package, memory, err)) ||
           err_wrap(err, "%s", pin->file);
}

/* For each stored byte, bzip2 takes about eight times as long as zstd, and deflate twice. */
static uint64_t cost_of(const Pin *pin) {
    return pin->size * (pin->kind != PIN_CONDA ? 2 : str_ends(str_from(pin->file), ".bz2") ? 8 : 1);
}

static int costliest_first(const void *a, const void *b) {
    const Task *left = a, *right = b;
    return left->cost != right->cost ? COMPARE(right->cost, left->cost)
                                     : COMPARE(left->pin, right->pin);
}

static bool downloads_are_over(const void *fetch) { return fetch_has_all(fetch); }

bool fragments_plan(Arena *arena, const PlanOrder *order, Fragment *fragments, Err *err) {
    const Lock *lock = order->lock;
    Work work = {order, fragments, .budget = os_budget_new(arena, MEMORY_BUDGET),
                 .mutex = os_mutex_new(arena)};
    progress_start(&work.progress, order->cache->console, "Planning", 0);
    work.progress.may_show = downloads_are_over;
    work.progress.context = order->fetch;
    for (size_t i = 0; i < lock->pins.len; i++) {
        VEC_PUSH(arena, &work.tasks, (Task){i, cost_of(&lock->pins.items[i]), arena_child(arena)});
        progress_expect(&work.progress, lock->pins.items[i].size);
    }
    VEC_SORT(&work.tasks, costliest_first);
    if (!os_parallel(work.tasks.len, os_worker_count(), run_task, &work, err))
        return false;
    progress_finish(&work.progress);
    return true;
}
