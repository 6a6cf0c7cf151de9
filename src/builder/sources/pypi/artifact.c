#include "builder/sources/pypi/artifact.h"

#include "builder/cache/entry.h"
#include "builder/cache/named_hash.h"
#include "builder/cache/sha256.h"
#include "builder/http/remote_file.h"
#include "builder/sources/pypi/metadata.h"
#include "builder/sources/pypi/tags.h"
#include "core/base/path.h"
#include "core/base/url.h"
#include "core/os/file.h"

static bool read_from_wheel(Artifact *wheel, Source content, const char *project, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    ZipEntries entries;
    const char *dist_info = NULL;
    if (!zip_list(&scratch, content, &entries, err) ||
        !wheel_find_dist_info(&scratch, &entries, project, &dist_info, err))
        return false;
    const char *path = str_format(&scratch, "%s/METADATA", dist_info);
    const ZipEntry *entry = entries.items;
    while (!text_equal(entry->name, path))
        entry++;
    Stream stream = {0};
    Scanned file;
    if (!zip_scan(wheel->arena, content, entry, true, NULL, &stream, &file, err))
        return false;
    wheel->metadata = file.content;
    return true;
}

static bool read_from_file(Artifact *wheel, const char *path, const char *project, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Source content;
    return (os_open_source(&scratch, path, &content, err) &&
            read_from_wheel(wheel, content, project, err)) ||
           err_wrap(err, "%s", wheel->file.name);
}

static Download download_of(const BuilderContext *context, Artifact *artifact) {
    return (Download){.name = artifact->file.name,
                      .http = context->network.indexes.http,
                      .urls = {&artifact->url, 1, 1},
                      .has_sha256 = artifact->file.has_sha256,
                      .sha256 = artifact->file.sha256,
                      .size = artifact->file.size};
}

bool artifact_check_link(const Artifact *artifact, const char *path, const char *link, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    TextList names = HASH_NAMES;
    Source content;
    if (!os_open_source(&scratch, path, &content, err))
        return false;
    for (size_t i = 0; i < names.len; i++) {
        const char *expected = url_fragment_value(&scratch, link, names.items[i]);
        if (expected && !hash_check_named(names.items[i], content, expected, err))
            return err_wrap(err, "%s", artifact->file.name);
    }
    return true;
}

bool artifact_download(const BuilderContext *context, Artifact *artifact, const char **path,
                       Err *err) {
    Download download = download_of(context, artifact);
    if (!artifact->url)
        return err_set(err, ERR_UNFIT,
                       "the link to %s is malformed, or leads from the web to a local file",
                       artifact->file.name);
    if (!cache_fetch(&context->cache, artifact->arena, &(Downloads){&download, 1, 1}, err))
        return false;
    if (!artifact->file.has_sha256 && artifact->file.link &&
        !artifact_check_link(artifact, download.path, artifact->file.link, err))
        return false;
    artifact->file.size = download.size;
    artifact->file.sha256 = download.sha256;
    artifact->file.has_sha256 = true;
    *path = download.path;
    return true;
}

static bool try_cached_wheel(const BuilderContext *context, const char *project, Artifact *wheel) {
    Download download = download_of(context, wheel);
    Err ignored;
    return cache_look_up(&context->cache, wheel->arena, &(Downloads){&download, 1, 1}, &ignored) &&
           download.path && read_from_file(wheel, download.path, project, &ignored);
}

static bool try_metadata_file(Http *http, Artifact *wheel) {
    Arena *arena = wheel->arena;
    Str path, query, text;
    HttpResponse response;
    Err ignored;
    bool has_query = str_cut(str_from(wheel->url), "?", &path, &query);
    HttpRequest request = {.url = str_format(arena, "%.*s.metadata%s%.*s", STR_ARG(path),
                                             has_query ? "?" : "", STR_ARG(query))};
    if (!wheel->file.has_metadata ||
        !http_get_text(http, arena, request, &response, &text, &ignored) ||
        !metadata_value(arena, text, "Metadata-Version") || /* an error page with status 200 */
        (wheel->file.has_metadata_sha256 &&
         !digest_equal(sha256_of(text), wheel->file.metadata_sha256)))
        return false;
    wheel->metadata = text;
    return true;
}

static bool try_ranges(Arena *scratch, Http *http, Artifact *artifact, Source *content) {
    Err ignored;
    if (!artifact->url || !remote_file_open(http, scratch, artifact->url, content, &ignored))
        return false;
    artifact->file.size = artifact->file.size ? artifact->file.size : content->size;
    return true;
}

void artifact_peek(const BuilderContext *context, const char *project, Artifact *wheel) {
    AUTO(arena_free) Arena scratch = {0};
    Source content;
    Err ignored;
    if (wheel->metadata.ptr || wheel->peeked || !wheel->url)
        return;
    wheel->peeked = true;
    /* With the address in it, so that no server can speak for another's file. */
    const char *key = str_format(&scratch, "metadata %s %s", digest_hex(wheel->file.sha256).text,
                                 url_shown(&scratch, wheel->url));
    if (wheel->file.has_sha256 &&
        cache_entry_load(wheel->arena, &context->cache, key, &wheel->metadata))
        return;
    /* Mirrors advertise metadata files that they lack, so a failed shortcut is no error. */
    bool found = try_cached_wheel(context, project, wheel) ||
                 try_metadata_file(context->network.indexes.http, wheel) ||
                 (try_ranges(&scratch, context->network.indexes.http, wheel, &content) &&
                  read_from_wheel(wheel, content, project, &ignored));
    if (found && wheel->file.has_sha256)
        cache_entry_store(&context->cache, key, wheel->metadata);
}

bool artifact_read_metadata(const BuilderContext *context, const char *project, Artifact *wheel,
                            Err *err) {
    const char *path = NULL;
    artifact_peek(context, project, wheel);
    return wheel->metadata.ptr || (artifact_download(context, wheel, &path, err) &&
                                   read_from_file(wheel, path, project, err));
}

bool artifact_measure(const BuilderContext *context, Artifact *artifact, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *path = NULL;
    Source content;
    return (artifact->file.has_sha256 &&
            (artifact->file.size > 0 ||
             try_ranges(&scratch, context->network.indexes.http, artifact, &content))) ||
           artifact_download(context, artifact, &path, err);
}

bool artifact_check_hash(const BuilderContext *context, Artifact *artifact, const TextList *hashes,
                         Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    TextList tried = {0};
    if (hashes->len == 0 || list_has(hashes, digest_hex(artifact->file.sha256).text))
        return true;
    for (size_t i = 0; i < hashes->len; i++) {
        const char *path = NULL, *actual = NULL;
        Str name, hex;
        Source content;
        if (!str_cut(str_from(hashes->items[i]), ":", &name, &hex) ||
            list_has(&tried, str_copy(&scratch, name)))
            continue;
        const char *algorithm = str_copy(&scratch, name);
        list_add(&scratch, &tried, algorithm);
        if (!artifact_download(context, artifact, &path, err) ||
            !os_open_source(&scratch, path, &content, err))
            return false;
        if (!hash_named(&scratch, algorithm, content, &actual, err))
            return false;
        if (list_has(hashes, str_format(&scratch, "%s:%s", algorithm, actual)))
            return true;
    }
    err_set(err, ERR_INTEGRITY, "%s has the SHA-256 %s, which is none of those listed",
            artifact->file.name, digest_hex(artifact->file.sha256).text);
    return err_hint(err, "try another mirror; if the file is right, list its hash too");
}

static Artifact *artifact_of(const Artifact *source, const SourceTree *tree,
                             const BuiltWheel *built) {
    Arena *arena = source->arena;
    Artifact *wheel = ARENA_NEW(arena, Artifact, 1);
    Built *origin = ARENA_NEW(arena, Built, 1);
    const char *address =
        built->repository ? url_public(arena, built->repository) : source->address;
    *origin = (Built){.file = NULL,
                      .sha256 = source->file.sha256,
                      .tools = built->tools,
                      .lacks_compiled_parts = built->lacks_compiled_parts,
                      .has_cuda_source = built->has_cuda_source,
                      .is_private = tree->is_private && address};
    if (tree->archive)
        origin->file = path_is_plain_name(source->file.name) ? source->file.name : "source";
    if (address && tree->subdirectory)
        address = str_format(arena, "%s#subdirectory=%s", address, tree->subdirectory);
    *wheel = (Artifact){.arena = arena,
                        .file = {.name = built->file,
                                 .has_sha256 = true,
                                 .sha256 = built->sha256,
                                 .size = built->size},
                        .source = source->source,
                        .address = address,
                        .built = origin,
                        .glibc = built->glibc,
                        .lacks_compiled_parts = built->lacks_compiled_parts};
    return wheel;
}

bool artifact_build(const BuilderContext *context, const WheelBuilder *builder, SourceTree tree,
                    const TextList *hashes, Artifact *source, Err *err) {
    BuiltWheel built;
    WheelName name;
    if (!tree.folder && !tree.repository &&
        (!artifact_download(context, source, &tree.archive, err) ||
         !artifact_check_hash(context, source, hashes, err)))
        return false;
    tree.sha256 = source->file.sha256;
    if (!builder->build(builder->self, &tree, &built, err))
        return false;
    Artifact *wheel = artifact_of(source, &tree, &built);
    wheel_name_parse(str_from(built.file), &name);
    if (!read_from_file(wheel, built.path, project_name(source->arena, name.name), err)) {
        err->kind = err->kind == ERR_INTEGRITY ? ERR_UNFIT : err->kind;
        return false;
    }
    source->wheel = wheel;
    return true;
}
