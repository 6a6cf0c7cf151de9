#include "builder/assemble/assemble.h"
#include "builder/assemble/describe.h"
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
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/filetype/weights.h"
#include "core/hash/blake2b.h"
#include "core/os/room.h"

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

/* Before any download, and so only for what surely goes into the bundle at its full size. */
static bool check_room(const BuildOptions *options, const Fetch *fetch, Err *err) {
    const LockedPackages *packages = &options->lock->packages;
    const char *folder = options->output_folder;
    uint64_t bytes = 0, downloads = cache_bytes_missing(fetch->cache, &fetch->downloads);
    if (!cache_check_room(fetch->cache, downloads, err))
        return false;
    for (size_t i = 0; folder && !options->since && i < packages->len; i++) {
        const LockedPackage *package = &packages->items[i];
        bool is_stored_raw = package->model ? is_named_as_weights(package->file)
                                            : !package->extra_file && !options->compact_level;
        bytes += is_stored_raw && packages_first_with_file(packages, i) == i ? package->size : 0;
    }
    if (bytes > 0 && downloads > 0 && room_is_shared(folder, fetch->cache->folder))
        return bundle_check_room(folder, bytes + downloads, N_("the bundle, with its downloads,"),
                                 err);
    return bundle_check_room(folder, bytes, N_("the bundle"), err);
}

static bool plan_packages(Arena *arena, const BuildOptions *options, const Needs *needs,
                          Survey *out, Err *err) {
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
    if (!check_room(options, &fetch, err) || !lay_out(arena, options, needs, &out->layout, err))
        return false;
    if (!plan_spool_open(arena, context->scratch_folder, &out->spool, err))
        return false;
    return os_parallel(2, 2, download_or_plan, &overlap, err);
}

bool survey_lock(Arena *arena, const BuildOptions *options, Survey *out, Err *err) {
    const Lock *lock = options->lock;
    const json_t *newer = options->context->newer_catalog;
    *out = (Survey){.manifest = manifest_of_lock(arena, lock)};
    if (!catalog_load(arena, newer, lock->target.platform, &out->catalog, err) ||
        !plan_packages(arena, options, &out->manifest.needs, out, err))
        return false;
    for (size_t i = 0; i < lock->packages.len; i++)
        if (!secrets_check_package(&options->context->cache, &lock->packages.items[i],
                                   out->paths.items[i], err))
            return false;
    manifest_add_packages(arena, lock, out->stored_plans, &out->manifest);
    out->package_variables = out->manifest.variables.len;
    LinkCheckOptions check = {.lock = lock,
                              .stored_plans = out->stored_plans,
                              .facts = &out->facts,
                              .catalog = &out->catalog,
                              .newer_catalog = newer,
                              .gpu_packages = options->gpu_packages};
    return link_check(arena, &check, &out->manifest, &out->findings, err);
}

bool survey_finish_plan(Arena *arena, const BuildOptions *options, Survey *survey, Source *out,
                        Err *err) {
    const Lock *lock = options->lock;
    StoredPlan *last = &survey->stored_plans[lock->packages.len];
    OsFile *plan = os_file_new(arena);
    Linkage linkage =
        linkage_make(arena, &survey->facts, &lock->packages, survey->stored_plans, NULL);
    PackagePlan own = generated_plan(arena, lock, &survey->layout, &survey->manifest);
    hook_plan(arena,
              &(HookInputs){.lock = lock,
                            .manifest = &survey->manifest,
                            .package_variables = survey->package_variables,
                            .layout = &survey->layout,
                            .catalog = &survey->catalog,
                            .linkage = &linkage,
                            .stored_plans = survey->stored_plans},
              &own);
    last->owner = "gapcrate";
    if (!plan_spool_store(&survey->spool, &own, last, err))
        return false;
    if (!os_file_open_scratch(plan, options->context->scratch_folder, err))
        return false;
    if (!merge_plans(arena, survey->stored_plans, lock->packages.len + 1, os_file_sink(plan),
                     &survey->manifest, err))
        return false;
    return os_file_source(plan, out, err);
}
