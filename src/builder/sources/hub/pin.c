#include "builder/sources/hub/pin.h"

#include "builder/cache/entry.h"
#include "builder/cache/local_files.h"
#include "builder/cache/named_hash.h"
#include "builder/sources/files/acquire.h"
#include "builder/sources/hub/choose.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/os/file.h"

static const char *revision_to_ask(const RequestedModel *requested, const HubModels *kept) {
    for (const HubModel *model = kept->items; model != VEC_END(kept); model++)
        if (text_equal(model->name, requested->name) &&
            text_equal(model->revision, requested->revision))
            return model->commit;
    return requested->revision;
}

static bool fail_in(const RequestedModel *requested, Err *err) {
    bool is_main = text_equal(requested->revision, HUB_MAIN_BRANCH);
    return err_wrap(err, "%s: %s%s%s", requested->origin, requested->name, is_main ? "" : "@",
                    is_main ? "" : requested->revision);
}

bool models_list(Arena *arena, const BuilderContext *context, const RequestedModels *requested,
                 const HubModels *kept, ListedModels *out, Err *err) {
    *out = (ListedModels){.arena = arena, .context = context, .requested = requested};
    if (requested->len > 0 && !hub_open(arena, context->console, &out->hub, err))
        return false;
    for (const RequestedModel *item = requested->items; item != VEC_END(requested); item++) {
        HubModel model = {.name = item->name, .revision = item->revision};
        console_status(context->console, "Listing %s at %s", item->name, out->hub->endpoint);
        if (!hub_describe(arena, out->hub, revision_to_ask(item, kept), &model, err))
            return fail_in(item, err);
        VEC_PUSH(arena, &out->models, model);
    }
    return true;
}

static bool is_that_blob(const char *path, const HubFile *file) {
    AUTO(arena_free) Arena scratch = {0};
    const char *oid = NULL;
    Source content;
    Err unreadable;
    return os_stat(path).kind == OS_FILE && os_open_source(&scratch, path, &content, &unreadable) &&
           content.size == file->size && hash_git_blob(&scratch, content, &oid, &unreadable) &&
           text_equal(oid, file->git_oid);
}

static const char *blob_key(Arena *arena, const HubFile *file) {
    return str_format(arena, "git blob %s", file->git_oid);
}

/* In our cache or in the user's; or NULL. */
static const char *find_copy(const ListedModels *listed, const HubModel *model,
                             const HubFile *file) {
    Arena *arena = listed->arena;
    TextList paths = hub_local_copies(arena, model, file);
    Str known;
    Digest sha256;
    if (cache_entry_load(arena, &listed->context->cache, blob_key(arena, file), &known) &&
        digest_parse(known, &sha256))
        list_add(arena, &paths, cache_path(&listed->context->cache, arena, sha256));
    for (size_t i = 0; i < paths.len; i++)
        if (is_that_blob(paths.items[i], file))
            return paths.items[i];
    return NULL;
}

static bool take_hash(const ListedModels *listed, const Download *download, HubFile *file,
                      Err *err) {
    Source content;
    if (is_that_blob(download->path, file)) {
        file->sha256 = download->sha256;
        cache_entry_store(&listed->context->cache, blob_key(listed->arena, file),
                          str_from(digest_hex(file->sha256).text));
        return true;
    }
    if (!os_open_source(listed->arena, download->path, &content, err))
        return false;
    err_set(err, ERR_INTEGRITY, "%s is not the file that the Hub lists: it %s", file->path,
            diagnose_download(listed->arena, content, file->size));
    return err_hint(
        err, "the mirror or a proxy sent a different file; set HF_ENDPOINT to another mirror");
}

static bool hash_small_files(const ListedModels *listed, HubModel *model, Err *err) {
    Arena *arena = listed->arena;
    const Cache *cache = &listed->context->cache;
    Downloads downloads = {0};
    for (const HubFile *file = model->files.items; file != VEC_END(&model->files); file++) {
        if (file->is_lfs)
            continue;
        const char *copy = find_copy(listed, model, file);
        Download download = {.name = file->path,
                             .http = listed->hub->http,
                             .urls = hub_file_urls(arena, listed->hub, model, file->path),
                             .is_private = model->is_restricted};
        if (copy &&
            !cache_take_local(cache, arena, &LIST_OF(copy), &(Downloads){&download, 1}, err))
            return false;
        VEC_PUSH(arena, &downloads, download);
    }
    if (!cache_download(cache, arena, &downloads, err))
        return false;
    for (size_t i = 0, next = 0; i < model->files.len; i++)
        if (!model->files.items[i].is_lfs &&
            !take_hash(listed, &downloads.items[next++], &model->files.items[i], err))
            return false;
    return true;
}

static void add_to_lock(Arena *arena, const HubModel *model, Map *pinned, Lock *lock) {
    for (const HubFile *file = model->files.items; file != VEC_END(&model->files); file++) {
        const char *subdir = path_join(arena, model->name, model->commit);
        Str member = str_from(path_join(arena, subdir, file->path));
        if (map_get(pinned, member))
            continue;
        map_put(arena, pinned, member, lock);
        VEC_PUSH(arena, &lock->packages,
                 (LockedPackage){.kind = PACKAGE_MODEL,
                                 .name = model->name,
                                 .version = model->commit,
                                 .file = file->path,
                                 .subdir = subdir,
                                 .size = file->size,
                                 .sha256 = file->sha256,
                                 .source = SOURCE_HUB,
                                 .license = model->license,
                                 .hub_file = file,
                                 .model = model});
    }
    VEC_PUSH(arena, &lock->models, *model);
    list_add_once(arena, &lock->features, FEATURE_MODELS);
    if (model->new_name)
        list_add(arena, &lock->notes,
                 msg_format(arena,
                            "the Hub calls %s %s; the bundle's Python loads it by either name",
                            model->name, model->new_name));
    if (model->is_restricted)
        list_add(
            arena, &lock->notes,
            msg_format(arena,
                       "%s is gated or private, so its terms may limit who can have this bundle",
                       model->name));
}

bool models_pin(const ListedModels *listed, Lock *lock, Err *err) {
    Map pinned = {0};
    for (size_t i = 0; i < listed->models.len; i++) {
        const RequestedModel *requested = &listed->requested->items[i];
        HubModel *model = &listed->models.items[i];
        if (!model_choose_files(listed->arena, &requested->patterns, model, lock, err))
            return fail_in(requested, err);
        if (lock->packages.len + model->files.len > LIMIT_PACKAGES) {
            err_set(err, ERR_INPUT, "its %zu files take the lock past the limit of 20,000",
                    model->files.len);
            err_hint(err, "leave some out with 'exclude'");
            return fail_in(requested, err);
        }
        if (!hash_small_files(listed, model, err))
            return fail_in(requested, err);
        add_to_lock(listed->arena, model, &pinned, lock);
    }
    return true;
}
