#include "builder/planner/stored_plan.h"

#include "builder/planner/linkage.h"
#include "builder/planner/plan_cache.h"
#include "builder/planner/windows_plan.h"
#include "builder/sources/ops.h"
#include "core/base/reader.h"
#include "core/base/text.h"
#include "core/os/progress.h"

#define MODULES_MAX 256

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
    Progress progress;
} PlanQueue;

bool plan_spool_open(Arena *arena, const char *folder, PlanSpool *out, Err *err) {
    *out = (PlanSpool){.file = os_file_new(arena), .mutex = os_mutex_new(arena)};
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

static bool plan_package(const PlanQueue *queue, const PlanTask *task, Arena *arena, Source archive,
                         PackagePlan *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const PlanOptions *options = queue->options;
    BinaryBuffer binary_buffer = {.arena = &scratch, .folder = options->context->scratch_folder};
    PlanRequest request = {.package = &options->lock->packages.items[task->package],
                           .layout = options->layout,
                           .archive = {.context = options->context,
                                       .path = options->paths->items[task->package],
                                       .file = archive,
                                       .lasting = task->arena,
                                       .binary_buffer = &binary_buffer}};
    if (!package_ops(request.package)->plan(arena, &request, out, err))
        return false;
    return !options->layout->platform->system->is_windows || windows_fit_plan(arena, out, err);
}

static TextList copy_list(Arena *arena, const TextList *list) {
    TextList copy = {0};
    for (size_t i = 0; i < list->len; i++)
        list_add(arena, &copy, text_make_utf8(arena, str_from(list->items[i])));
    return copy;
}

static Linkable linkable_of(Arena *arena, const PlanEntry *entry) {
    Reader hash =
        reader_over((Str){(const char *)entry->blake2b.bytes, sizeof entry->blake2b.bytes});
    return (Linkable){.path = str_copy(arena, str_from(entry->path)),
                      .content = (uint32_t)reader_le(&hash, 4),
                      .target = entry->target ? str_copy(arena, str_from(entry->target)) : NULL,
                      .binary = entry->binary ? binary_copy(arena, entry->binary) : NULL};
}

static bool is_identifier_char(char c) { return is_alnum(c) || c == '_'; }

static TextList modules_of(Arena *arena, const PlanEntries *entries) {
    TextList modules = {0};
    for (const PlanEntry *entry = entries->items; entry != VEC_END(entries); entry++) {
        Str site, rest;
        if (entry->op == PLAN_STREAM ||
            !str_cut(str_from(entry->path), "/site-packages/", &site, &rest))
            continue;
        Str name = str_take_while(&rest, is_identifier_char);
        bool is_module = str_is(rest, "/__init__.py") || str_is(rest, ".py") ||
                         (str_starts(rest, ".") && !str_has(rest, "/") &&
                          (str_ends(rest, ".so") || str_ends(rest, ".pyd")));
        if (is_module && name.len > 0 && modules.len < MODULES_MAX)
            list_add_once(arena, &modules, str_copy(arena, name));
    }
    return modules;
}

static int by_precedence(const void *a, const void *b) {
    const StoredPlan *left = *(const StoredPlan *const *)a, *right = *(const StoredPlan *const *)b;
    return left->precedence != right->precedence ? COMPARE(left->precedence, right->precedence)
                                                 : COMPARE(left, right);
}

size_t *plans_by_precedence(Arena *arena, const StoredPlan *stored_plans, size_t count) {
    VEC(const StoredPlan *) plans = {0};
    size_t *order = ARENA_NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(arena, &plans, &stored_plans[i]);
    VEC_SORT(&plans, by_precedence);
    for (size_t i = 0; i < count; i++)
        order[i] = (size_t)(plans.items[i] - stored_plans);
    return order;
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
    if (!plan_package(queue, task, &scratch, meter_source(&meter), &plan, err))
        return false;
    if (!plan_spool_store(queue->options->spool, &plan, stored, err))
        return false;
    stored->repacked = plan.repacked;
    if (plan.repacked_member)
        stored->repacked_member = str_copy(task->arena, str_from(plan.repacked_member));
    progress_add(meter.progress, meter.source.size - meter.counted);
    stored->notices = copy_list(task->arena, &plan.notices);
    stored->warnings = copy_list(task->arena, &plan.warnings);
    stored->scripts = copy_list(task->arena, &plan.scripts);
    stored->variables = copy_list(task->arena, &plan.variables);
    stored->modules = modules_of(task->arena, &plan.entries);
    for (size_t i = 0; i < plan.entries.len; i++)
        if (linkage_wants(queue->options->facts, &plan.entries.items[i]))
            VEC_PUSH(task->arena, &stored->linkables,
                     linkable_of(task->arena, &plan.entries.items[i]));
    plan_cache_store(queue->options, package, stored, plan.uses_python);
    return true;
}

typedef struct {
    PlanQueue *queue;
    const PlanTask *task;
} PlanWorker;

/* Takes the costliest task whose file is there. */
static bool take_task(void *self) {
    PlanWorker *worker = self;
    PlanQueue *queue = worker->queue;
    for (PlanTask *task = queue->tasks.items; task != VEC_END(&queue->tasks); task++) {
        if (!task->is_taken && fetch_has(queue->options->fetch, task->package)) {
            task->is_taken = true;
            worker->task = task;
            return true;
        }
    }
    return false;
}

static bool plan_afresh(PlanQueue *queue, const PlanTask *task, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const LockedPackage *package = &queue->options->lock->packages.items[task->package];
    Source archive;
    uint64_t memory = 0;
    if (!os_open_source(&scratch, queue->options->paths->items[task->package], &archive, err))
        return false;
    if (!package_ops(package)->estimate_memory(package, archive, &memory, err))
        return false;
    return store_plan(queue, task, archive, memory, err);
}

static bool run_task(void *self, size_t turn, Err *err) {
    PlanQueue *queue = self;
    PlanWorker worker = {.queue = queue};
    (void)turn;
    if (!os_wait_until(take_task, &worker, err))
        return false;
    const PlanTask *task = worker.task;
    const LockedPackage *package = &queue->options->lock->packages.items[task->package];
    StoredPlan *stored = &queue->stored_plans[task->package];
    bool is_known = false;
    stored->owner = package->extra_file && package->extra_file->is_part ? package->name
                    : package->extra_file
                        ? package->file
                        : str_format(task->arena, "%s %s", package->name, package->version);
    stored->cost = task->cost;
    if (!plan_cache_load(task->arena, queue->options, package, stored, &is_known, err))
        return false;
    progress_skip(&queue->progress, is_known ? package->size : 0);
    return is_known || plan_afresh(queue, task, err) || err_wrap(err, "%s", package->file);
}

static uint64_t cost_of(const LockedPackage *package) {
    return package->size * package_ops(package)->decoding_cost(package);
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
                       .budget = os_budget_new(arena, PLANNING_MEMORY)};
    progress_start(&queue.progress, options->context->console, N_("Analysing"), 0);
    queue.progress.may_show = downloads_are_over;
    queue.progress.self = options->fetch;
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
