#include "builder/cache/entry.h"

#include "builder/cache/sha256.h"
#include "core/base/limits.h"
#include "core/os/access.h"

/* A file starts with the hash of its value, so one that is half written reads as missing. */
static const char *path_of(Arena *arena, const Cache *cache, const char *key) {
    return str_format(arena, "%s/" CACHE_ENTRIES "/%s", cache->folder,
                      digest_hex(sha256_of(str_from(key))).text);
}

bool cache_entry_load(Arena *arena, const Cache *cache, const char *key, Str *out) {
    AUTO(arena_free) Arena scratch = {0};
    const char *path = path_of(&scratch, cache, key);
    Source file;
    Str content, hash, value;
    Err missing;
    if (!os_open_source(&scratch, path, &file, &missing) || file.size > LIMIT_DOCUMENT_BYTES ||
        !source_load(arena, file, 0, file.size, &content, &missing) ||
        !str_cut(content, "\n", &hash, &value) || !str_is(hash, digest_hex(sha256_of(value)).text))
        return false;
    os_touch(path);
    *out = value;
    return true;
}

static void put(const Cache *cache, const char *key, Str value, bool is_private) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(os_file_close) OsFile file = {0};
    const char *path = path_of(&scratch, cache, key);
    Str hash = str_from(str_format(&scratch, "%s\n", digest_hex(sha256_of(value)).text));
    Err ignored;
    if (!os_file_open_locked(&file, path, false, &ignored) || !os_file_is_open(&file))
        return;
    if (is_private)
        os_make_private(path);
    if (!os_file_truncate(&file, 0, &ignored) || !os_file_write(&file, hash, &ignored) ||
        !os_file_write(&file, value, &ignored))
        os_remove_file(path);
}

void cache_entry_store(const Cache *cache, const char *key, Str value) {
    put(cache, key, value, false);
}

void cache_entry_store_private(const Cache *cache, const char *key, Str value) {
    put(cache, key, value, true);
}
