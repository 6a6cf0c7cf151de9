#include "builder/sources/fetch.h"

#include "builder/sources/conda/channels.h"
#include "builder/sources/files/acquire.h"
#include "builder/sources/pypi/finder.h"

#define PARALLEL_LOOK_UPS 6
#define MISSING_LISTED 10

typedef struct {
    Arena *arena;
    const LockedPackage *package;
    Download *download;
} Search;

typedef struct {
    const Network *network;
    Finder *finder; /* set if a wheel is to be found */
    VEC(Search) searches;
} Searches;

/* The channel of the locked name goes first. Any other will do, since the hash is fixed. */
static void locate_conda(const Registry *channels, const Search *search) {
    for (int named = 1; named >= 0; named--) {
        for (size_t i = 0; i < channels->remotes.len; i++) {
            const Remote *channel = &channels->remotes.items[i];
            if (text_equal(channel->name, search->package->source) == named)
                list_add(search->arena, &search->download->urls,
                         channel_file_url(search->arena, channel, search->package->subdir,
                                          search->package->file));
        }
    }
}

static bool locate_extra_file(const Network *network, const Search *search, Err *err) {
    const LockedPackage *package = search->package;
    if (!package->address) {
        err_set(err, ERR_INPUT,
                "%s is not in the cache, and a lock holds no path or private address",
                package->file);
        return err_hint(err, "say where it is with --file, or build from the recipe");
    }
    if (text_equal(package->source, SOURCE_NVIDIA))
        search->download->urls = nvidia_urls(search->arena, network, package->address);
    else
        list_add(search->arena, &search->download->urls, package->address);
    return true;
}

static bool locate(void *context, size_t index, Err *err) {
    const Searches *all = context;
    const Search *search = &all->searches.items[index];
    const LockedPackage *package = search->package;
    const char *url = package->url;
    if (package->extra_file)
        return locate_extra_file(all->network, search, err);
    if (!url && package->kind == PACKAGE_CONDA) {
        locate_conda(&all->network->channels, search);
        return true;
    }
    if (!url && package->address &&
        !finder_locate_linked(search->arena, all->finder, package->file))
        url = package->address;
    if (!url && !finder_locate(search->arena, all->finder, package->name, package->file, &url, err))
        return false;
    list_add(search->arena, &search->download->urls, url);
    return true;
}

static bool locate_all(Arena *arena, Searches *all, Err *err) {
    for (size_t i = 0; i < all->searches.len && !all->finder; i++) {
        const LockedPackage *package = all->searches.items[i].package;
        if (package->kind == PACKAGE_WHEEL && !package->url &&
            !finder_open(arena, all->network, &all->finder, err))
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
            missing->network->cache.folder, missing->searches.len, list_join(arena, &files, "\n  "),
            files.len < missing->searches.len ? "\n  ..." : "");
    return err_hint(err, "build once without --offline, or name a fuller cache with --cache-dir");
}

bool fetch_begin(Arena *arena, const Network *network, const LockedPackages *packages, bool offline,
                 TextList *paths, Fetch *out, Err *err) {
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
        Http *http =
            package->kind == PACKAGE_CONDA ? network->channels.http : network->indexes.http;
        VEC_PUSH(arena, &downloads,
                 (Download){.name = package->file,
                            .http = http,
                            .has_sha256 = true,
                            .sha256 = package->sha256,
                            .size = package->size,
                            .diagnose = package->extra_file ? diagnose_download : NULL,
                            .has_arrived = &has_arrived[download_of_package[i]]});
        owners[downloads.len - 1] = package;
    }
    if (!cache_look_up(&network->cache, arena, &downloads, err))
        return false;
    Searches missing = {.network = network};
    for (size_t i = 0; i < downloads.len; i++)
        if (!downloads.items[i].path)
            VEC_PUSH(arena, &missing.searches,
                     (Search){.arena = arena_child(arena),
                              .package = owners[i],
                              .download = &downloads.items[i]});
    if (offline && missing.searches.len > 0)
        return fail_offline(arena, &missing, err);
    *out = (Fetch){.arena = arena,
                   .cache = &network->cache,
                   .downloads = downloads,
                   .download_of_package = download_of_package};
    *paths = (TextList){0};
    for (size_t i = 0; i < packages->len; i++)
        list_add(arena, paths, cache_path(&network->cache, arena, packages->items[i].sha256));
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

bool fetch_packages(Arena *arena, const Network *network, const LockedPackages *packages,
                    bool offline, TextList *paths, Err *err) {
    Fetch fetch = {0};
    return fetch_begin(arena, network, packages, offline, paths, &fetch, err) &&
           fetch_finish(&fetch, err);
}
