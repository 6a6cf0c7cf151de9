#include "builder/assemble/assemble.h"

#include "builder/assemble/compact.h"
#include "builder/assemble/members.h"
#include "builder/cache/sha256.h"
#include "builder/linkcheck/link_check.h"
#include "builder/planner/generated.h"
#include "builder/planner/hook.h"
#include "builder/planner/merge.h"
#include "builder/planner/plan_cache.h"
#include "builder/secrets/search.h"
#include "builder/sources/fetch.h"
#include "builder/sources/pypi/rebuild.h"
#include "core/base/dotted.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/hash/blake2b.h"

static void list_carried(Arena *arena, const Pins *pins, Manifest *manifest) {
    for (size_t i = 0; i < pins->len; i++) {
        const Pin *pin = &pins->items[i];
        const Cargo *cargo = pin->cargo;
        if (cargo && (cargo->driver || cargo->use == USE_CARRY))
            VEC_PUSH(arena, &manifest->carried,
                     (Carried){pin_member(arena, pin), cargo->driver,
                               cargo->driver && cargo->role == ROLE_TOOLKIT,
                               cargo->use != USE_CARRY});
    }
}

static Manifest start_manifest(Arena *arena, const Lock *lock) {
    Manifest manifest = {.name = lock->name,
                         .created_by = "gapcrate " GAPCRATE_VERSION,
                         .serial = lock->serial,
                         .target = lock->target,
                         .stack = lock->stack,
                         .notes = lock->notes,
                         .packages_blake2b = lock_packages_hash(lock)};
    for (size_t i = 0; i < lock->pins.len; i++)
        manifest.needs.glibc = dotted_later(manifest.needs.glibc, lock->pins.items[i].glibc);
    manifest.needs.python = lock_is_wheels_only(lock) ? lock->stack.python : NULL;
    list_carried(arena, &lock->pins, &manifest);
    return manifest;
}

/* CEP 17. A free-threaded Python names lib/python3.13t/site-packages. */
static bool follow_named_site(Arena *arena, const Pin *python, Layout *layout, Err *err) {
    const char *named = json_get_text(python->record, "python_site_packages_path");
    if (!named || !named[0])
        return true;
    layout->site_packages = str_replace(arena, str_from(named), "\\", "/");
    if (path_check(layout->site_packages, err))
        return true;
    err_wrap(err, "the python_site_packages_path of %s", python->file);
    return err_hint(err, "ask for another build of Python, or take it from another channel");
}

static bool lay_out(Arena *arena, const BuildOrder *order, const Needs *needs, Layout *out,
                    Err *err) {
    const Pin *python = pins_find(&order->lock->pins, "python");
    *out = layout_for_python(arena, python ? python->version : needs->python,
                             target_is_windows(&order->lock->target), needs->python != NULL);
    if (python && !follow_named_site(arena, python, out, err))
        return false;
    for (LauncherKind kind = 0; out->windows && kind < LAUNCHER_KINDS; kind++) {
        Launcher *launcher = &out->launchers[kind];
        Source program = order->programs.launchers[kind];
        *launcher = (Launcher){launcher_members[kind], program.size};
        if (!blake2b_of_source(program, &launcher->blake2b, err) ||
            !sha256_of_source(program, &launcher->sha256, err))
            return false;
    }
    return true;
}

typedef struct {
    TextList paths;
    Fragment *fragments; /* one more than the pins: gapcrate's own, which wins any clash */
    SystemFacts facts;
    Layout layout;
    Spool spool;
} Planning;

typedef struct {
    Arena *arena;
    const Fetch *fetch;
    PlanOrder order;
    Fragment *fragments;
} Overlap;

/* Each package is planned as it arrives. */
static bool download_or_plan(void *context, size_t index, Err *err) {
    Overlap *overlap = context;
    return index == 0 ? fetch_finish(overlap->fetch, err)
                      : fragments_plan(overlap->arena, &overlap->order, overlap->fragments, err);
}

static bool plan_packages(Arena *arena, const BuildOrder *order, const Needs *needs, Planning *out,
                          Err *err) {
    const Lock *lock = order->lock;
    const Cache *cache = &order->network->cache;
    ToolkitLayout toolkit;
    out->fragments = ARENA_NEW(arena, Fragment, lock->pins.len + 1);
    if (pins_size(&lock->pins) > LIMIT_BUNDLE_BYTES)
        return err_set(err, ERR_INPUT, "the bundle would be larger than the limit of 4 TiB");
    Fetch fetch;
    Overlap overlap = {
        arena,
        &fetch,
        {lock, &out->paths, &out->layout, &out->facts, &toolkit, cache, &out->spool, &fetch},
        out->fragments};
    if (order->remembers_plans)
        overlap.order.memos = fragment_memos_new(arena, cache, order->key, order->newer_catalog);
    return system_load(arena, order->newer_catalog, lock->target.platform, &out->facts, err) &&
           (order->offline || rebuild_missing(order->network, order->builder, lock, err)) &&
           fetch_begin(arena_child(arena), order->network, &lock->pins, order->offline, &out->paths,
                       &fetch, err) &&
           lay_out(arena, order, needs, &out->layout, err) &&
           spool_open(arena, cache->folder, &out->spool, err) &&
           toolkit_layout_load(arena, order->newer_catalog, lock->target.platform, &toolkit, err) &&
           os_parallel(2, 2, download_or_plan, &overlap, err);
}

static bool check_packages(Arena *arena, const BuildOrder *order, const Planning *planning,
                           Manifest *manifest, Err *err) {
    Console *console = order->network->cache.console;
    for (size_t i = 0; i < order->lock->pins.len; i++) {
        const Fragment *fragment = &planning->fragments[i];
        if (!secrets_check_pin(&order->network->cache, &order->lock->pins.items[i],
                               planning->paths.items[i], err))
            return false;
        for (size_t k = 0; k < fragment->notices.len; k++)
            list_add_once(arena, &manifest->notices, fragment->notices.items[k]);
        for (size_t k = 0; k < fragment->warnings.len; k++)
            console_warn(console, "%s: %s", fragment->owner, fragment->warnings.items[k]);
    }
    return link_check(
        arena,
        &(LinkOrder){order->lock, planning->fragments, &planning->facts, order->strict, console},
        &manifest->needs, err);
}

/* Without a console, clashes go unreported. */
static bool finish_plan(Arena *arena, const BuildOrder *order, Planning *planning,
                        Manifest *manifest, Console *console, Source *out, Err *err) {
    const Lock *lock = order->lock;
    Fragment *last = &planning->fragments[lock->pins.len];
    OsFile *plan = os_file_new(arena);
    Linkage linkage = linkage_make(arena, &planning->facts, &lock->pins, planning->fragments, NULL);
    PackagePlan own = generated_plan(arena, lock, &planning->layout, manifest);
    hook_plan(arena, lock, &planning->layout, &linkage, &own);
    last->owner = "gapcrate";
    return spool_store(&planning->spool, &own, last, err) &&
           os_file_open_scratch(plan, order->network->cache.folder, err) &&
           merge_fragments(planning->fragments, lock->pins.len + 1,
                           target_is_windows(&lock->target), os_file_sink(plan), &manifest->needs,
                           console, err) &&
           os_file_source(plan, out, err);
}

/* Which package won a shared path shows only in a plan, so a lock alone is planned again. */
static bool plan_since(Arena *arena, BuildOrder order, Since *since, Err *err) {
    Planning *planning = ARENA_NEW(arena, Planning, 1);
    Manifest manifest = start_manifest(arena, order.lock = &since->lock);
    if (since->plan.read_at ||
        (plan_packages(arena, &order, &manifest.needs, planning, err) &&
         finish_plan(arena, &order, planning, &manifest, NULL, &since->plan, err)))
        return true;
    err_wrap(err, "planning the lock that --since names");
    return err_hint(err, "give it the old bundle instead, which needs none of the old packages");
}

static bool make_compact(Arena *arena, const BuildOrder *order, Claims *installed,
                         Ingredients *ingredients, Manifest *manifest, Err *err) {
    const Cache *cache = &order->network->cache;
    NewMembers sources = members_of_streams(arena, ingredients);
    Compacted *compacted = ARENA_NEW(arena, Compacted, 1);
    if (!compact_plan(arena,
                      &(CompactOrder){ingredients->plan, &sources, order->since ? installed : NULL,
                                      order->compact_level, cache->folder, cache->console},
                      compacted, err))
        return false;
    ingredients->plan = compacted->plan;
    ingredients->packs = &compacted->packs;
    manifest->base.members = compacted->left_out;
    manifest->is_compact = true;
    return true;
}

bool compile_build(Arena *arena, const BuildOrder *order, Canvas out, Manifest *manifest,
                   Err *err) {
    AUTO(claims_free) Claims installed = {0};
    const Cache *cache = &order->network->cache;
    Planning planning = {0};
    NewMembers members;
    Ingredients ingredients = {order->lock, &planning.paths, .programs = &order->programs};
    Since since = order->since ? *order->since : (Since){0};
    *manifest = start_manifest(arena, order->lock);
    if (!plan_packages(arena, order, &manifest->needs, &planning, err) ||
        !check_packages(arena, order, &planning, manifest, err) ||
        !finish_plan(arena, order, &planning, manifest, cache->console, &ingredients.plan, err))
        return false;
    ingredients.fragments = planning.fragments;
    if (order->since &&
        (!plan_since(arena, *order, &since, err) || !update_read_old(since.plan, &installed, err) ||
         !update_choose(arena, &since.lock, &installed, order->lock, planning.fragments,
                        ingredients.plan, manifest, err)))
        return false;
    return (!order->compact_level ||
            make_compact(arena, order, &installed, &ingredients, manifest, err)) &&
           members_list(arena, &ingredients, manifest, &members, err) &&
           bundle_write(arena, manifest, &members, order->key, cache->folder, out, cache->console,
                        err);
}
