#include "builder/sources/conda/explicit.h"

#include "builder/cache/named_hash.h"
#include "builder/config/channel_list.h"
#include "builder/sources/conda/contents.h"
#include "builder/sources/conda/lock_entry.h"
#include "builder/sources/conda/matchspec.h"
#include "core/base/url.h"
#include "core/os/file.h"

/* CHANNEL/SUBDIR/FILE. */
static void split_address(const char *address, Str *channel, Str *subdir) {
    Str file;
    str_cut_last(str_from(address), '/', channel, &file);
    str_cut_last(*channel, '/', channel, subdir);
}

bool explicit_is_for(const RequestedPackages *requirements, const char *platform) {
    for (size_t i = 0; i < requirements->len; i++) {
        Str channel, subdir;
        split_address(requirements->items[i].address, &channel, &subdir);
        bool names_platform = conda_is_subdir(subdir) && !str_is(subdir, "noarch");
        if (!requirements->items[i].address || (names_platform && !str_is(subdir, platform)))
            return false;
    }
    return true;
}

/* A mirror of the channel that was set up on this machine is asked first. */
static Download download_for(Arena *arena, const BuilderContext *context,
                             const RequestedPackage *requested, LockedPackage *package) {
    Str channel, subdir;
    split_address(requested->address, &channel, &subdir);
    *package = (LockedPackage){.kind = PACKAGE_CONDA,
                               .file = url_file_name(arena, requested->address),
                               .source = channel_name(arena, str_copy(arena, channel)),
                               .subdir = str_copy(arena, subdir),
                               .url = requested->address};
    Download download = {.name = package->file, .http = context->network.channels.http};
    download.has_sha256 = requested->hashes.len > 0 &&
                          digest_parse(str_from(requested->hashes.items[0]), &download.sha256);
    for (size_t i = 0;
         i < context->network.channels.remotes.len && !url_is_file(requested->address); i++) {
        const Remote *mirror = &context->network.channels.remotes.items[i];
        if (!mirror->is_default && text_equal(mirror->name, package->source))
            list_add(arena, &download.urls,
                     channel_file_url(arena, mirror->url, package->subdir, package->file));
    }
    list_add(arena, &download.urls, requested->address);
    return download;
}

static const char *listed_md5(const RequestedPackage *requested) {
    return requested->hashes.len > 0 && strlen(requested->hashes.items[0]) == 32
               ? requested->hashes.items[0]
               : NULL;
}

bool explicit_check_hashes(const RequestedPackages *requirements, const LockedPackages *packages,
                           Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    for (size_t i = 0; i < requirements->len; i++) {
        const RequestedPackage *requested = &requirements->items[i];
        for (size_t k = 0; requested->hashes.len > 0 && k < packages->len; k++) {
            const LockedPackage *package = &packages->items[k];
            DigestText sha256 = digest_hex(package->sha256);
            const char *known =
                listed_md5(requested) ? json_get_text(package->record, "md5") : sha256.text;
            if (known && text_equal(package->file, url_file_name(&scratch, requested->address)) &&
                str_has(str_from(requested->address),
                        str_format(&scratch, "/%s/", package->subdir)) &&
                !text_equal(known, requested->hashes.items[0])) {
                err_set(err, ERR_INTEGRITY,
                        "%s: the channel's %s has the hash %s, not the listed one",
                        requested->origin, package->file, known);
                return err_hint(err, "try another mirror");
            }
        }
    }
    return true;
}

static bool describe(Arena *arena, const RequestedPackage *requested, const Download *download,
                     LockedPackage *package, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Source archive;
    Contents contents;
    const char *md5 = NULL;
    json_t *index = NULL;
    package->size = download->size;
    package->sha256 = download->sha256;
    if (!os_open_source(&scratch, download->path, &archive, err) ||
        (listed_md5(requested) && !hash_check_named("md5", archive, listed_md5(requested), err)) ||
        !hash_named(arena, "md5", archive, &md5, err) ||
        !contents_open(&scratch, package, archive, &contents, err))
        return false;
    contents.tarballs.len = 1; /* of a .conda, only the info */
    if (!contents_scan(&scratch, archive, &contents, err))
        return false;
    const Scanned *file = contents_find(&contents, "info/index.json");
    if (!file)
        return err_set(err, ERR_INTEGRITY, "it has no info/index.json");
    if (!json_parse(arena, file->content, &index, err))
        return false;
    json_put_text(index, "md5", md5);
    Fields fields = {.arena = arena};
    package->name = field_text(&fields, index, "name");
    package->version = field_text(&fields, index, "version");
    if (json_get_text(index, "subdir") && !text_equal(package->subdir, "noarch"))
        package->subdir = json_get_text(index, "subdir");
    conda_describe_package(arena, index, package);
    return fields_check(&fields, err);
}

bool explicit_lock_entries(Arena *arena, const BuilderContext *context,
                           const RequestedPackages *requirements, LockedPackages *out, Err *err) {
    Downloads downloads = {0};
    *out = (LockedPackages){ARENA_NEW(arena, LockedPackage, requirements->len), requirements->len,
                            requirements->len};
    for (size_t i = 0; i < requirements->len; i++)
        VEC_PUSH(arena, &downloads,
                 download_for(arena, context, &requirements->items[i], &out->items[i]));
    if (!cache_fetch(&context->cache, arena, &downloads, err))
        return false;
    for (size_t i = 0; i < requirements->len; i++) {
        LockedPackage *package = &out->items[i];
        if (!describe(arena, &requirements->items[i], &downloads.items[i], package, err))
            return err_wrap(err, "%s: %s", requirements->items[i].origin, package->file);
        if (packages_find(&(LockedPackages){out->items, i, i}, package->name)) {
            err_set(err, ERR_INPUT, "%s: %s is listed twice", requirements->items[i].origin,
                    package->name);
            return err_hint(err, "keep one of them");
        }
    }
    return true;
}
