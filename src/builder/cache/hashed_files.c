#include "builder/cache/hashed_files.h"

#include "builder/cache/entry.h"
#include "builder/cache/sha256.h"
#include "core/base/map.h"

typedef struct {
    const char *path;
    OsStat stat;
} Borrowed;

struct HashedFiles {
    Arena *arena;
    OsMutex *mutex;
    Map in_cache, borrowed;
    VEC(const Borrowed *) all_borrowed;
};

struct HashedFiles *hashed_files_new(Arena *arena) {
    struct HashedFiles *hashed = ARENA_NEW(arena, struct HashedFiles, 1);
    *hashed = (struct HashedFiles){.arena = arena_child(arena), .mutex = os_mutex_new(arena)};
    return hashed;
}

static Str key_of(const Digest *sha256) {
    return (Str){(const char *)sha256->bytes, sizeof sha256->bytes};
}

void hashed_note_in_cache(const Cache *cache, Digest sha256) {
    struct HashedFiles *hashed = cache->hashed;
    if (!hashed)
        return;
    AUTO(os_unlock) OsMutex *held = os_lock(hashed->mutex);
    map_put(hashed->arena, &hashed->in_cache, key_of(&sha256), hashed);
}

bool hashed_in_cache(const Cache *cache, Digest sha256) {
    if (!cache->hashed)
        return false;
    AUTO(os_unlock) OsMutex *held = os_lock(cache->hashed->mutex);
    return map_get(&cache->hashed->in_cache, key_of(&sha256)) != NULL;
}

static const char *entry_key(Arena *arena, Digest sha256) {
    return str_format(arena, "borrowed %s", digest_hex(sha256).text);
}

static const char *known_path(const Cache *cache, Digest sha256) {
    AUTO(os_unlock) OsMutex *held = os_lock(cache->hashed->mutex);
    const Borrowed *borrowed = map_get(&cache->hashed->borrowed, key_of(&sha256));
    return borrowed ? borrowed->path : NULL;
}

void borrowed_note(const Cache *cache, Digest sha256, const char *path, OsStat stat) {
    struct HashedFiles *hashed = cache->hashed;
    AUTO(os_unlock) OsMutex *held = os_lock(hashed->mutex);
    Borrowed *borrowed = ARENA_NEW(hashed->arena, Borrowed, 1);
    *borrowed = (Borrowed){.path = str_copy(hashed->arena, str_from(path)), .stat = stat};
    map_put(hashed->arena, &hashed->borrowed, key_of(&sha256), borrowed);
    VEC_PUSH(hashed->arena, &hashed->all_borrowed, borrowed);
    cache_entry_store_private(cache, entry_key(hashed->arena, sha256), str_from(path));
}

bool borrowed_try(const Cache *cache, Digest sha256, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    OsStat stat = os_stat(path);
    Source content;
    Digest actual;
    Err unreadable;
    if (stat.kind != OS_FILE || !os_open_source(&scratch, path, &content, &unreadable) ||
        !sha256_of_source(content, &actual, &unreadable) || !digest_equal(actual, sha256))
        return false;
    borrowed_note(cache, sha256, path, stat);
    return true;
}

const char *borrowed_find(const Cache *cache, Digest sha256) {
    AUTO(arena_free) Arena scratch = {0};
    Str path;
    if (!cache->borrows)
        return NULL;
    if (!known_path(cache, sha256) &&
        cache_entry_load(&scratch, cache, entry_key(&scratch, sha256), &path))
        borrowed_try(cache, sha256, str_copy(&scratch, path));
    return known_path(cache, sha256);
}

bool borrowed_check_unchanged(const Cache *cache, Err *err) {
    for (size_t i = 0; cache->hashed && i < cache->hashed->all_borrowed.len; i++) {
        const Borrowed *borrowed = cache->hashed->all_borrowed.items[i];
        OsStat now = os_stat(borrowed->path), before = borrowed->stat;
        if (now.size != before.size || now.time != before.time ||
            now.nanoseconds != before.nanoseconds) {
            err_set(err, ERR_INPUT, "'%s' changed while it was being read", borrowed->path);
            return err_hint(err, "wait until no program writes to it, and build again");
        }
    }
    return true;
}
