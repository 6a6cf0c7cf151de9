/* What lies on the user's disk: an environment to capture, a receipt, and a page in the cache. The
 * input is the content of each file, between form feeds. */
#include "harness.h"

#include "builder/cache/entry.h"
#include "builder/capture/capture.h"
#include "builder/sources/pypi/page_cache.h"
#include "core/base/path.h"
#include "core/hash/blake2b.h"
#include "core/os/dir.h"
#include "core/os/process.h"
#include "unpack/install/receipt.h"

#define DIST_INFO "env/lib/python3.9/site-packages/a-1.dist-info/"

static void store(Arena *arena, const char *path, Str content) {
    Err err = {0};
    REQUIRE(os_make_dirs(path_parent(arena, path), &err));
    fuzz_file(path, content);
}

static void as_environment(Arena *arena, Str rest) {
    static const char *const paths[] = {"env/pyvenv.cfg", "env/conda-meta/b.json",
                                        DIST_INFO "METADATA", DIST_INFO "direct_url.json",
                                        DIST_INFO "WHEEL"};
    Capture capture = {0};
    Err err = {0};
    for (size_t i = 0; i < COUNT(paths); i++) {
        Str content = {0};
        if (str_next(&rest, '\f', &content) && content.len > 0)
            store(arena, paths[i], content);
        else
            os_remove_file(paths[i]);
    }
    if (fuzz_explained(capture_read(arena, os_absolute_path(arena, "env"), &capture, &err), &err))
        capture_recipe(arena, &capture, "a");
}

static void as_remembered_page(Arena *arena, Str bytes) {
    BuilderContext context = {.console = console_new(arena)};
    context.cache = (Cache){.folder = "cache", .console = context.console};
    Remote index = {"a", "file:///nonexistent"};
    Err err = {0};
    REQUIRE(os_make_dirs("cache/" CACHE_ENTRIES, &err) &&
            network_plain_http(arena, &(TextList){0}, context.console,
                               &context.network.indexes.http, &err));
    cache_entry_store(&context.cache, "page 1 file:///nonexistent a", bytes);
    fuzz_explained(page_fetch_cached(arena, &context, &index, "a", &(Page){0}, &err), &err);
}

void fuzz_one(Arena *arena, Str bytes) {
    Receipt receipt = {.log_blake2b = blake2b_of(bytes)};
    Err err = {0};
    as_environment(arena, bytes);
    as_remembered_page(arena, bytes);
    store(arena, RECEIPT_FOLDER "/patched.b2sum", bytes);
    REQUIRE(receipt_load_hashes(arena, ".", &receipt, &(Map){0}, &err));
}
