#include "builder/sources/files/ops.h"

#include "builder/sources/files/acquire.h"
#include "builder/sources/files/plan.h"

bool extra_file_locate(Arena *arena, const BuilderContext *context, const void *index,
                       const LockedPackage *package, Download *download, Err *err) {
    (void)index;
    if (!package->address) {
        AUTO(arena_free) Arena scratch = {0};
        err_set(err, ERR_INPUT,
                "%s is not in the cache, and a lock holds no path or private address",
                package->extra_file->is_part
                    ? msg_format(&scratch, "%s of %s", package->file, package->name)
                    : package->file);
        return err_hint(err, "say where it is with --file, or build from the recipe");
    }
    download->http = context->network.indexes.http;
    download->diagnose = diagnose_download;
    if (text_equal(package->source, SOURCE_NVIDIA))
        download->urls = nvidia_urls(arena, &context->network, package->address);
    else
        list_add(arena, &download->urls, package->address);
    return true;
}

/* How many files a tar has is not known beforehand. A 7z file's window is not ours to limit. */
bool extra_file_estimate_memory(const LockedPackage *package, Source file, uint64_t *out,
                                Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    FileType type;
    *out = 0;
    if (package->extra_file->use < USE_UNPACK)
        return true;
    if (!file_type_of(&scratch, file, &type, err))
        return false;
    bool has_small_window = type.kind != FILE_TYPE_7Z && type.payload.codec != CODEC_XZ &&
                            type.payload.codec != CODEC_ZSTD;
    *out = has_small_window ? PLANNING_MEMORY / 3 : PLANNING_MEMORY;
    return true;
}

static bool plan(Arena *arena, const PlanRequest *request, PackagePlan *out, Err *err) {
    return extra_file_plan(arena, request->package, &request->archive, out, err);
}

const char *extra_file_purl(Arena *arena, const LockedPackage *package) {
    return str_format(arena, "pkg:generic/%s%s%s?checksum=sha256:%s&file_name=%s",
                      purl_escaped(arena, package->name), package->version[0] ? "@" : "",
                      purl_escaped(arena, package->version), digest_hex(package->sha256).text,
                      purl_escaped(arena, package->file));
}

const PackageOps file_ops = {
    .locate = extra_file_locate,
    .decoding_cost = deflate_cost,
    .estimate_memory = extra_file_estimate_memory,
    .plan = plan,
    .purl = extra_file_purl,
    .sbom_type = "file",
};
