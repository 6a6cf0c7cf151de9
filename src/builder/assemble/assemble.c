#include "builder/assemble/assemble.h"

#include "builder/assemble/compact.h"
#include "builder/assemble/members.h"
#include "builder/cache/hashed_files.h"

#define KEPT_WHOLE_BYTES_MIN (32 * MIB)

/* Which package won a shared path shows only in a plan, so a lock alone is planned again. */
static bool plan_since(Arena *arena, BuildOptions options, OldBundle *since, Err *err) {
    Survey *survey = ARENA_NEW(arena, Survey, 1);
    options.lock = &since->lock;
    options.output_folder = NULL;
    if (since->plan.read_at)
        return true;
    if (survey_lock(arena, &options, survey, err) &&
        survey_finish_plan(arena, &options, survey, &since->plan, err)) {
        since->features = survey->manifest.features;
        return true;
    }
    err_wrap(err, "planning the lock that --since names");
    return err_hint(err,
                    "give --since the old bundle instead, which needs none of the old packages");
}

/* The unpacker that installed the old bundle can read an update that requires nothing more. */
static void leave_out_unpacker(Arena *arena, const OldBundle *since, Manifest *manifest) {
    for (size_t i = 0; i < manifest->features.len; i++)
        if (!list_has(&since->features, manifest->features.items[i]))
            return;
    list_add(arena, &manifest->base.members,
             unpacker_name(arena, target_system(&manifest->target)));
}

static bool make_update(Arena *arena, const BuildOptions *options, OldBundle *since,
                        const BundleInputs *inputs, PathOwners *installed, Manifest *manifest,
                        Err *err) {
    if (!plan_since(arena, *options, since, err))
        return false;
    manifest->base = update_base(arena, &since->lock, options->lock);
    if (!update_read_old(since->plan, &manifest->base, installed, err))
        return false;
    return update_choose(arena, &since->lock, installed, options->lock, inputs->stored_plans,
                         inputs->plan, manifest, err);
}

/* Packing a large file that is in no archive would only copy it once more. */
static TextList members_to_keep_whole(Arena *arena, const LockedPackages *packages) {
    TextList members = {0};
    for (const LockedPackage *package = packages->items; package != VEC_END(packages); package++)
        if (package_is_installed_whole(package) && package->size >= KEPT_WHOLE_BYTES_MIN)
            list_add_once(arena, &members, package_member(arena, package));
    return members;
}

static bool make_compact(Arena *arena, const BuildOptions *options, PathOwners *installed,
                         BundleInputs *inputs, Manifest *manifest, Err *err) {
    NewMembers sources = members_of_streams(arena, inputs);
    Compacted *compacted = ARENA_NEW(arena, Compacted, 1);
    inputs->kept_whole = members_to_keep_whole(arena, &options->lock->packages);
    if (!compact_plan(arena,
                      &(CompactOptions){.plan = inputs->plan,
                                        .sources = &sources,
                                        .kept_whole = &inputs->kept_whole,
                                        .installed = options->since ? installed : NULL,
                                        .level = options->compact_level,
                                        .context = options->context},
                      compacted, err))
        return false;
    inputs->plan = compacted->plan;
    inputs->packs = &compacted->packs;
    for (size_t i = 0; i < inputs->kept_whole.len; i++)
        if (list_has(&manifest->base.members, inputs->kept_whole.items[i]))
            list_add(arena, &compacted->left_out, inputs->kept_whole.items[i]);
    manifest->base.members = compacted->left_out;
    manifest->is_compact = true;
    /* It has none of the packages' own streams. */
    TextList features = manifest->features;
    manifest->features = (TextList){0};
    for (size_t i = 0; i < features.len; i++)
        if (!text_equal(features.items[i], FEATURE_ZIP_LZMA))
            list_add(arena, &manifest->features, features.items[i]);
    return true;
}

bool assemble_bundle(Arena *arena, const BuildOptions *options, Survey *survey, RandomWriter out,
                     Err *err) {
    AUTO(path_owners_free) PathOwners installed = {0};
    Manifest *manifest = &survey->manifest;
    NewMembers members;
    OldBundle since = options->since ? *options->since : (OldBundle){0};
    BundleInputs inputs = {.lock = options->lock,
                           .paths = &survey->paths,
                           .programs = &options->programs,
                           .stored_plans = survey->stored_plans};
    size_t known_warnings = manifest->warnings.len;
    if (!survey_finish_plan(arena, options, survey, &inputs.plan, err))
        return false;
    for (size_t i = known_warnings; i < manifest->warnings.len; i++)
        console_warn(options->context->console, "%s", manifest->warnings.items[i]);
    if (options->since && !make_update(arena, options, &since, &inputs, &installed, manifest, err))
        return false;
    if (options->compact_level && !make_compact(arena, options, &installed, &inputs, manifest, err))
        return false;
    if (options->since)
        leave_out_unpacker(arena, &since, manifest);
    if (!members_list(arena, &inputs, manifest, &members, err))
        return false;
    BundleOutput output = {.writer = out, .folder = options->output_folder};
    return bundle_write(arena, options->context, manifest, &members, options->key, output, err) &&
           borrowed_check_unchanged(&options->context->cache, err);
}
