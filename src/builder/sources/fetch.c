#include "builder/sources/fetch.h"

#include "builder/sources/ops.h"

#define PARALLEL_LOOK_UPS 6
#define MISSING_LISTED 10

typedef struct {
    Arena *arena;
    const LockedPackage *package;
    Download *download;
} Search;

typedef struct {
    const BuilderContext *context;
    void *indexes[PACKAGE_KINDS];
    VEC(Search) searches;
} Searches;

static bool locate(void *self, size_t index, Err *err) {
    const Searches *all = self;
    const Search *search = &all->searches.items[index];
    const LockedPackage *package = search->package;
    return package_ops(package)->locate(search->arena, all->context, all->indexes[package->kind],
                                        package, search->download, err);
}

static bool locate_all(Arena *arena, Searches *all, Err *err) {
    for (size_t i = 0; i < all->searches.len; i++) {
        const LockedPackage *package = all->searches.items[i].package;
        const PackageOps *ops = package_ops(package);
        void **index = &all->indexes[package->kind];
        if (ops->open_index && !package->url &&
            !ops->open_index(arena, all->context, package, index, err))
            return false;
    }
    return os_parallel(all->searches.len, PARALLEL_LOOK_UPS, locate, all, err);
}

static bool fail_offline(Arena *arena, const Searches *missing, Err *err) {
    TextList files = {0};
    for (size_t i = 0; i < MIN(missing->searches.len, MISSING_LISTED); i++)
        list_add(arena, &files, missing->searches.items[i].package->file);
    err_set(err, ERR_NETWORK,
            "--offline was given, and the cache in '%s' lacks %zu of the files:\n  %s%s",
            missing->context->cache.folder, missing->searches.len, msg_join(arena, &files, "\n  "),
            files.len < missing->searches.len ? "\n  ..." : "");
    return err_hint(err, "build once without --offline, or name a fuller cache with --cache-dir");
}

typedef struct {
    const Cache *cache;
    const LockedPackage **packages;
} Nearby;

static bool borrow(void *self, size_t index, Err *err) {
    const Nearby *nearby = self;
    const LockedPackage *package = nearby->packages[index];
    if (package_ops(package)->borrow)
        package_ops(package)->borrow(nearby->cache, package);
    return os_keep_going(err);
}

static bool look_nearby(const Cache *cache, const LockedPackage **packages, size_t count,
                        Err *err) {
    return os_parallel(count, os_worker_count(), borrow, &(Nearby){cache, packages}, err);
}

bool fetch_begin(Arena *arena, const BuilderContext *context, const LockedPackages *packages,
                 bool offline, TextList *paths, Fetch *out, Err *err) {
    atomic_bool *has_arrived = ARENA_NEW(arena, atomic_bool, packages->len);
    Downloads downloads = {ARENA_NEW(arena, Download, packages->len), 0, packages->len};
    const LockedPackage **owners = ARENA_NEW(arena, const LockedPackage *, packages->len);
    size_t *download_of_package = ARENA_NEW(arena, size_t, packages->len);
    for (size_t i = 0; i < packages->len; i++) {
        const LockedPackage *package = &packages->items[i];
        size_t first = packages_first_with_file(packages, i);
        download_of_package[i] = first == i ? downloads.len : download_of_package[first];
        if (first != i)
            continue;
        VEC_PUSH(arena, &downloads,
                 (Download){.name = package->file,
                            .has_sha256 = true,
                            .sha256 = package->sha256,
                            .size = package->size,
                            .is_private = package->model && package->model->is_restricted,
                            .has_arrived = &has_arrived[download_of_package[i]]});
        owners[downloads.len - 1] = package;
    }
    if (!look_nearby(&context->cache, owners, downloads.len, err) ||
        !cache_look_up(&context->cache, arena, &downloads, err))
        return false;
    Searches missing = {.context = context};
    for (size_t i = 0; i < downloads.len; i++)
        if (!downloads.items[i].path)
            VEC_PUSH(arena, &missing.searches,
                     (Search){.arena = arena_child(arena),
                              .package = owners[i],
                              .download = &downloads.items[i]});
    if (offline && missing.searches.len > 0)
        return fail_offline(arena, &missing, err);
    *out = (Fetch){.arena = arena,
                   .cache = &context->cache,
                   .downloads = downloads,
                   .download_of_package = download_of_package};
    *paths = (TextList){0};
    for (size_t i = 0; i < packages->len; i++) {
        const Download *download = &downloads.items[download_of_package[i]];
        list_add(arena, paths,
                 download->path ? download->path
                                : cache_path(&context->cache, arena, download->sha256));
    }
    return locate_all(arena, &missing, err);
}

bool fetch_finish(const Fetch *fetch, Err *err) {
    Downloads downloads = fetch->downloads;
    return cache_download(fetch->cache, fetch->arena, &downloads, err);
}

bool fetch_has(const Fetch *fetch, size_t package) {
    return *fetch->downloads.items[fetch->download_of_package[package]].has_arrived;
}

bool fetch_has_all(const Fetch *fetch) {
    for (size_t i = 0; i < fetch->downloads.len; i++)
        if (!*fetch->downloads.items[i].has_arrived)
            return false;
    return true;
}

bool fetch_packages(Arena *arena, const BuilderContext *context, const LockedPackages *packages,
                    bool offline, TextList *paths, Err *err) {
    Fetch fetch = {0};
    return fetch_begin(arena, context, packages, offline, paths, &fetch, err) &&
           fetch_finish(&fetch, err);
}
