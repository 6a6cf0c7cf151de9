#include "builder/sources/ops.h"
#include "builder/cache/hashed_files.h"
#include "builder/sources/files/acquire.h"
#include "builder/sources/files/plan.h"
#include "builder/sources/hub/client.h"
#include "core/base/path.h"
#include "core/filetype/weights.h"

static void borrow(const Cache *cache, const LockedPackage *package) {
    AUTO(arena_free) Arena scratch = {0};
    TextList copies = hub_local_copies(&scratch, package->model, package->hub_file);
    if (!cache->borrows || os_stat(cache_path(cache, &scratch, package->sha256)).kind == OS_FILE)
        return;
    for (size_t i = 0; i < copies.len; i++)
        if (os_stat(copies.items[i]).size == package->size &&
            borrowed_try(cache, package->sha256, copies.items[i]))
            return;
}

static bool open_hub(Arena *arena, const BuilderContext *context, const LockedPackage *package,
                     void **index, Err *err) {
    Hub *hub = *index;
    (void)package;
    if (!hub && !hub_open(arena, context->console, &hub, err))
        return false;
    *index = hub;
    return true;
}

static bool locate(Arena *arena, const BuilderContext *context, const void *index,
                   const LockedPackage *package, Download *download, Err *err) {
    const Hub *hub = index;
    (void)context;
    (void)err;
    download->name = msg_format(arena, "%s of %s", package->file, package->name);
    download->http = hub->http;
    download->urls = hub_file_urls(arena, hub, package->model, package->file);
    download->diagnose = diagnose_download;
    return true;
}

static unsigned copying_cost(const LockedPackage *package) {
    (void)package;
    return 1;
}

static bool needs_no_memory(const LockedPackage *package, Source file, uint64_t *out, Err *err) {
    (void)package;
    (void)file;
    (void)err;
    *out = 0;
    return true;
}

/* As huggingface_hub lays it out: a snapshot has links to blobs, or without links the files. */
static bool plan(Arena *arena, const PlanRequest *request, PackagePlan *out, Err *err) {
    const LockedPackage *package = request->package;
    const char *path = path_join(arena, hub_snapshot_folder(arena, package->model), package->file);
    const char *blob = str_format(arena, "%s/blobs/%s", hub_model_folder(arena, package->model),
                                  hub_blob_name(arena, package->hub_file));
    bool has_links = request->layout->platform->system->has_links;
    ArchiveRequest whole = request->archive;
    whole.binary_buffer = NULL; /* a program among a model's files is none of the environment's */
    *out = (PackagePlan){0};
    if (!weights_check(package->file, whole.file, err)) {
        err_hint(err, "the file is like that in the model's repository; use another revision, or "
                      "leave the file out with 'exclude'");
        return err_wrap(err, "in %s", package->name);
    }
    if (has_links)
        VEC_PUSH(arena, &out->entries,
                 (PlanEntry){.op = PLAN_SYMLINK,
                             .path = path,
                             .target = path_relative(arena, path_parent(arena, path), blob)});
    return plan_whole_file(arena, package, &whole, has_links ? blob : path, out, err);
}

static const char *purl(Arena *arena, const LockedPackage *package) {
    const HubModel *model = package->model;
    return str_format(arena, "pkg:huggingface/%s@%s",
                      model->new_name ? model->new_name : model->name, model->commit);
}

const PackageOps model_ops = {
    .borrow = borrow,
    .open_index = open_hub,
    .locate = locate,
    .decoding_cost = copying_cost,
    .estimate_memory = needs_no_memory,
    .plan = plan,
    .purl = purl,
    .sbom_type = "machine-learning-model",
};
