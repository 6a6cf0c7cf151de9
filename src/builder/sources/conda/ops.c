#include "builder/sources/ops.h"
#include "builder/sources/conda/channels.h"
#include "builder/sources/conda/package.h"

/* Repodata is fetched only for a package whose channel keeps its files elsewhere. */
static bool open_index(Arena *arena, const BuilderContext *context, const LockedPackage *package,
                       void **index, Err *err) {
    if (!package->has_base_url)
        return true;
    Map *channels_by_subdir = *index = *index ? *index : ARENA_NEW(arena, Map, 1);
    if (map_get(channels_by_subdir, str_from(package->subdir)))
        return true;
    Channels *channels = ARENA_NEW(arena, Channels, 1);
    map_put(arena, channels_by_subdir, str_from(package->subdir), channels);
    return channels_load(arena, context, package->subdir, channels, err);
}

static void add_channel_urls(Arena *arena, const Remote *channel, const LockedPackage *package,
                             TextList *urls) {
    list_add(arena, urls, channel_file_url(arena, channel->url, package->subdir, package->file));
    if (channel->fallback_url && text_equal(channel->name, package->source))
        list_add(arena, urls,
                 channel_file_url(arena, channel->fallback_url, package->subdir, package->file));
}

/* The channel of the locked name goes first. Any other will do, since the hash is fixed. */
static bool locate(Arena *arena, const BuilderContext *context, const void *index,
                   const LockedPackage *package, Download *download, Err *err) {
    const Remotes *channels = &context->network.channels.remotes;
    (void)err;
    download->http = context->network.channels.http;
    if (package->url) {
        list_add(arena, &download->urls, package->url);
        return true;
    }
    if (package->has_base_url)
        download->urls = channels_base_urls(arena, map_get(index, str_from(package->subdir)),
                                            package->subdir, package->file);
    for (int named = 1; named >= 0; named--)
        for (size_t i = 0; i < channels->len; i++)
            if (text_equal(channels->items[i].name, package->source) == named)
                add_channel_urls(arena, &channels->items[i], package, &download->urls);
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
    .open_index = open_index,
    .locate = locate,
    .decoding_cost = decoding_cost,
    .estimate_memory = estimate_memory,
    .plan = plan,
    .purl = purl,
    .sbom_type = "library",
};
