#include "builder/sources/ops.h"
#include "builder/archive/zip.h"
#include "builder/sources/pypi/finder.h"
#include "builder/sources/pypi/wheel.h"

static bool open_index(Arena *arena, const BuilderContext *context, const LockedPackage *package,
                       void **index, Err *err) {
    Finder *finder = *index;
    (void)package;
    if (!finder && !finder_open(arena, context, &finder, err))
        return false;
    *index = finder;
    return true;
}

static bool locate(Arena *arena, const BuilderContext *context, const void *index,
                   const LockedPackage *package, Download *download, Err *err) {
    const Finder *finder = index;
    const char *url = package->url;
    if (!url && package->address && !finder_locate_linked(arena, finder, package->file))
        url = url_for_request(arena, package->address);
    if (!url && !finder_locate(arena, finder, package->name, package->file, &url, err))
        return false;
    download->http = context->network.indexes.http;
    list_add(arena, &download->urls, url);
    return true;
}

static bool estimate_memory(const LockedPackage *package, Source file, uint64_t *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    ZipEntries entries;
    (void)package;
    if (!zip_list(&scratch, file, &entries, err))
        return false;
    *out = entries.len * PLANNING_MEMORY_PER_FILE;
    return true;
}

static bool plan(Arena *arena, const PlanRequest *request, PackagePlan *out, Err *err) {
    return wheel_plan(arena, request->package, request->archive.file, request->layout,
                      request->archive.binary_buffer, out, err);
}

static const char *purl(Arena *arena, const LockedPackage *package) {
    return str_format(arena, "pkg:pypi/%s@%s?file_name=%s", purl_escaped(arena, package->name),
                      purl_escaped(arena, package->version), purl_escaped(arena, package->file));
}

const PackageOps wheel_ops = {
    .open_index = open_index,
    .locate = locate,
    .decoding_cost = deflate_cost,
    .estimate_memory = estimate_memory,
    .plan = plan,
    .purl = purl,
    .sbom_type = "library",
};
