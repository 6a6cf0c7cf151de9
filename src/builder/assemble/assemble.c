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

static void list_carried(Arena *arena, const LockedPackages *packages, Manifest *manifest) {
    for (size_t i = 0; i < packages->len; i++) {
        const LockedPackage *package = &packages->items[i];
        const ExtraFile *extra_file = package->extra_file;
        if (extra_file && (extra_file->driver || extra_file->use == USE_CARRY))
            VEC_PUSH(arena, &manifest->carried,
                     (Carried){.member = package_member(arena, package),
                               .driver = extra_file->driver,
                               .in_toolkit = extra_file->driver && extra_file->role == ROLE_TOOLKIT,
                               .installed = extra_file->use != USE_CARRY});
    }
}

static Manifest start_manifest(Arena *arena, const Lock *lock) {
    Manifest manifest = {.env = lock->env,
                         .name = lock->name,
                         .created_by = "gapcrate " GAPCRATE_VERSION,
                         .serial = lock->serial,
                         .target = lock->target,
                         .stack = lock->stack,
                         .notes = lock->notes,
                         .packages_blake2b = lock_packages_hash(lock)};
    for (size_t i = 0; i < lock->packages.len; i++)
        manifest.needs.glibc = dotted_later(manifest.needs.glibc, lock->packages.items[i].glibc);
    manifest.needs.python = lock_is_wheels_only(lock) ? lock->stack.python : NULL;
    list_add_all(arena, &manifest.features, &lock->features);
    list_carried(arena, &lock->packages, &manifest);
    return manifest;
}

/* CEP 17. A free-threaded Python names lib/python3.13t/site-packages. */
static bool follow_named_site(Arena *arena, const LockedPackage *python, Layout *layout, Err *err) {
    const char *named = json_get_text(python->record, "python_site_packages_path");
    if (!named || !named[0])
        return true;
    layout->site_packages = str_replace(arena, str_from(named), "\\", "/");
    if (path_check(layout->site_packages, err))
        return true;
    err_wrap(err, "the python_site_packages_path of %s", python->file);
    return err_hint(err, "ask for another build of Python, or take it from another channel");
}

static bool lay_out(Arena *arena, const BuildOptions *options, const Needs *needs, Layout *out,
                    Err *err) {
    const LockedPackage *python = packages_find(&options->lock->packages, "python");
    *out = layout_for_python(arena, python ? python->version : needs->python,
                             target_platform(&options->lock->target), needs->python != NULL);
    if (python && !follow_named_site(arena, python, out, err))
        return false;
    for (LauncherKind kind = 0; out->platform->system->is_windows && kind < LAUNCHER_KINDS;
         kind++) {
        Launcher *launcher = &out->launchers[kind];
        Source program = options->programs.launchers[kind];
        *launcher = (Launcher){.member = launcher_members[kind], .size = program.size};
        if (!blake2b_of_source(program, &launcher->blake2b, err) ||
            !sha256_of_source(program, &launcher->sha256, err))
            return false;
    }
    return true;
}

typedef struct {
    TextList paths;
    StoredPlan *stored_plans; /* one more than the pins: gapcrate's own, which wins any clash */
    SystemFacts facts;
    Layout layout;
    PlanSpool spool;
} Planning;

typedef struct {
    Arena *arena;
    const Fetch *fetch;
    PlanOptions options;
    StoredPlan *stored_plans;
} Overlap;

/* Each package is planned as it arrives. */
static bool download_or_plan(void *self, size_t index, Err *err) {
    Overlap *overlap = self;
    return index == 0 ? fetch_finish(overlap->fetch, err)
                      : plan_packages_as_fetched(overlap->arena, &overlap->options,
                                                 overlap->stored_plans, err);
}

static bool plan_packages(Arena *arena, const BuildOptions *options, const Needs *needs,
                          Planning *out, Err *err) {
    const Lock *lock = options->lock;
    const BuilderContext *context = options->context;
    Fetch fetch;
    out->stored_plans = ARENA_NEW(arena, StoredPlan, lock->packages.len + 1);
    Overlap overlap = {.arena = arena,
                       .fetch = &fetch,
                       .options = {.lock = lock,
                                   .paths = &out->paths,
                                   .layout = &out->layout,
                                   .facts = &out->facts,
                                   .context = context,
                                   .spool = &out->spool,
                                   .fetch = &fetch},
                       .stored_plans = out->stored_plans};
    if (packages_size(&lock->packages) > LIMIT_BUNDLE_BYTES)
        return err_set(err, ERR_INPUT, "the bundle would be larger than the limit of 4 TiB");
    if (options->caches_plans)
        overlap.options.plan_cache = plan_cache_new(arena, context, options->key);
    if (!system_load(arena, context->newer_catalog, lock->target.platform, &out->facts, err))
        return false;
    if (!options->offline && !rebuild_missing(context, options->builder, lock, err))
        return false;
    if (!fetch_begin(arena_child(arena), context, &lock->packages, options->offline, &out->paths,
                     &fetch, err))
        return false;
    if (!lay_out(arena, options, needs, &out->layout, err))
        return false;
    if (!plan_spool_open(arena, context->scratch_folder, &out->spool, err))
        return false;
    return os_parallel(2, 2, download_or_plan, &overlap, err);
}

static bool check_packages(Arena *arena, const BuildOptions *options, const Planning *planning,
                           Manifest *manifest, Err *err) {
    Console *console = options->context->console;
    for (size_t i = 0; i < options->lock->packages.len; i++) {
        const StoredPlan *stored = &planning->stored_plans[i];
        if (!secrets_check_package(&options->context->cache, &options->lock->packages.items[i],
                                   planning->paths.items[i], err))
            return false;
        for (size_t k = 0; k < stored->notices.len; k++)
            list_add_once(arena, &manifest->notices, stored->notices.items[k]);
        for (size_t k = 0; k < stored->warnings.len; k++)
            console_warn(console, "%s: %s", stored->owner, stored->warnings.items[k]);
    }
    return link_check(arena,
                      &(LinkCheckOptions){.lock = options->lock,
                                          .stored_plans = planning->stored_plans,
                                          .facts = &planning->facts,
                                          .strict = options->strict,
                                          .console = console},
                      &manifest->needs, err);
}

/* Without a console, clashes go unreported. */
static bool finish_plan(Arena *arena, const BuildOptions *options, Planning *planning,
                        Manifest *manifest, Console *console, Source *out, Err *err) {
    const Lock *lock = options->lock;
    StoredPlan *last = &planning->stored_plans[lock->packages.len];
    OsFile *plan = os_file_new(arena);
    Linkage linkage =
        linkage_make(arena, &planning->facts, &lock->packages, planning->stored_plans, NULL);
    PackagePlan own = generated_plan(arena, lock, &planning->layout, manifest);
    hook_plan(arena, lock, &planning->layout, &linkage, &own);
    last->owner = "gapcrate";
    if (!plan_spool_store(&planning->spool, &own, last, err))
        return false;
    if (!os_file_open_scratch(plan, options->context->scratch_folder, err))
        return false;
    if (!merge_plans(arena, planning->stored_plans, lock->packages.len + 1, os_file_sink(plan),
                     manifest, console, err))
        return false;
    return os_file_source(plan, out, err);
}

/* Which package won a shared path shows only in a plan, so a lock alone is planned again. */
static bool plan_since(Arena *arena, BuildOptions options, OldBundle *since, Err *err) {
    Planning *planning = ARENA_NEW(arena, Planning, 1);
    Manifest manifest = start_manifest(arena, options.lock = &since->lock);
    if (since->plan.read_at ||
        (plan_packages(arena, &options, &manifest.needs, planning, err) &&
         finish_plan(arena, &options, planning, &manifest, NULL, &since->plan, err)))
        return true;
    err_wrap(err, "planning the lock that --since names");
    return err_hint(err, "give it the old bundle instead, which needs none of the old packages");
}

static bool make_update(Arena *arena, const BuildOptions *options, const BundleInputs *inputs,
                        PathOwners *installed, Manifest *manifest, Err *err) {
    OldBundle *since = ARENA_NEW(arena, OldBundle, 1);
    *since = *options->since;
    if (!plan_since(arena, *options, since, err))
        return false;
    if (!update_read_old(since->plan, installed, err))
        return false;
    return update_choose(arena, &since->lock, installed, options->lock, inputs->stored_plans,
                         inputs->plan, manifest, err);
}

static bool make_compact(Arena *arena, const BuildOptions *options, PathOwners *installed,
                         BundleInputs *inputs, Manifest *manifest, Err *err) {
    NewMembers sources = members_of_streams(arena, inputs);
    Compacted *compacted = ARENA_NEW(arena, Compacted, 1);
    if (!compact_plan(arena,
                      &(CompactOptions){.plan = inputs->plan,
                                        .sources = &sources,
                                        .installed = options->since ? installed : NULL,
                                        .level = options->compact_level,
                                        .context = options->context},
                      compacted, err))
        return false;
    inputs->plan = compacted->plan;
    inputs->packs = &compacted->packs;
    manifest->base.members = compacted->left_out;
    manifest->is_compact = true;
    /* It has none of the packages' own streams. */
    manifest->features = options->lock->features;
    return true;
}

bool assemble_bundle(Arena *arena, const BuildOptions *options, RandomWriter out,
                     Manifest *manifest, Err *err) {
    AUTO(path_owners_free) PathOwners installed = {0};
    Planning planning = {0};
    NewMembers members;
    BundleInputs inputs = {
        .lock = options->lock, .paths = &planning.paths, .programs = &options->programs};
    *manifest = start_manifest(arena, options->lock);
    if (!plan_packages(arena, options, &manifest->needs, &planning, err))
        return false;
    if (!check_packages(arena, options, &planning, manifest, err))
        return false;
    if (!finish_plan(arena, options, &planning, manifest, options->context->console, &inputs.plan,
                     err))
        return false;
    inputs.stored_plans = planning.stored_plans;
    if (options->since && !make_update(arena, options, &inputs, &installed, manifest, err))
        return false;
    if (options->compact_level && !make_compact(arena, options, &installed, &inputs, manifest, err))
        return false;
    if (!members_list(arena, &inputs, manifest, &members, err))
        return false;
    return bundle_write(arena, options->context, manifest, &members, options->key, out, err);
}
