#include "builder/sources/ops.h"
#include "builder/sources/conda/channels.h"
#include "builder/sources/conda/package.h"

/* The channel of the locked name goes first. Any other will do, since the hash is fixed. */
static bool locate(Arena *arena, const BuilderContext *context, const void *index,
                   const LockedPackage *package, Download *download, Err *err) {
    const Remotes *channels = &context->network.channels.remotes;
    (void)index, (void)err;
    download->http = context->network.channels.http;
    if (package->url) {
        list_add(arena, &download->urls, package->url);
        return true;
    }
    for (int named = 1; named >= 0; named--)
        for (const Remote *channel = channels->items; channel < channels->items + channels->len;
             channel++)
            if (text_equal(channel->name, package->source) == named)
                list_add(arena, &download->urls,
                         channel_file_url(arena, channel, package->subdir, package->file));
    return true;
}

static unsigned decoding_cost(const LockedPackage *package) {
    return str_ends(str_from(package->file), ".bz2") ? 8 : 1;
}

static bool estimate_memory(const LockedPackage *package, Source file, uint64_t *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Contents contents;
    if (!contents_open(&scratch, package, file, &contents, err))
        return false;
    *out = contents_memory(&contents) + contents_guess_files(&contents) * PLANNING_MEMORY_PER_FILE;
    return true;
}

static bool plan(Arena *arena, const PlanRequest *request, PackagePlan *out, Err *err) {
    Contents contents;
    if (!contents_open(arena, request->package, request->archive.file, &contents, err))
        return false;
    contents.binary_buffer = request->archive.binary_buffer;
    if (!contents_scan(arena, request->archive.file, &contents, err))
        return false;
    return conda_package_plan(arena, request->package, &contents, request->layout, out, err);
}

static const char *purl(Arena *arena, const LockedPackage *package) {
    return str_format(arena, "pkg:conda/%s@%s?build=%s&channel=%s&subdir=%s&type=%s",
                      purl_escaped(arena, package->name), purl_escaped(arena, package->version),
                      purl_escaped(arena, json_get_text(package->record, "build")),
                      purl_escaped(arena, package->source), package->subdir,
                      str_ends(str_from(package->file), ".conda") ? "conda" : "tar.bz2");
}

const PackageOps conda_ops = {
    .locate = locate,
    .decoding_cost = decoding_cost,
    .estimate_memory = estimate_memory,
    .plan = plan,
    .purl = purl,
    .sbom_type = "library",
};
