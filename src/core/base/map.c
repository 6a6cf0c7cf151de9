#include "core/base/map.h"

struct MapSlot {
    Str key;
    void *value;
};

/* FNV-1a. */
static uint64_t hash_key(Str key) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < key.len; i++)
        hash = (hash ^ (unsigned char)key.ptr[i]) * UINT64_C(0x100000001b3);
    return hash ^ hash >> 32;
}

static MapSlot *find_slot(const Map *map, Str key) {
    size_t at = hash_key(key) & (map->cap - 1);
    while (map->slots[at].key.ptr && !str_equal(map->slots[at].key, key))
        at = (at + 1) & (map->cap - 1);
    return &map->slots[at];
}

void *map_get(const Map *map, Str key) { return map->cap ? find_slot(map, key)->value : NULL; }

static void grow(Arena *arena, Map *map) {
    Map old = *map;
    map->cap = MAX(16, old.cap * 2);
    map->slots = ARENA_NEW(arena, MapSlot, map->cap);
    for (size_t i = 0; i < old.cap; i++)
        if (old.slots[i].key.ptr)
            *find_slot(map, old.slots[i].key) = old.slots[i];
}

void map_put(Arena *arena, Map *map, Str key, void *value) {
    if (map->len * 4 >= map->cap * 3)
        grow(arena, map);
    MapSlot *slot = find_slot(map, key);
    if (!slot->key.ptr) {
        slot->key = (Str){str_copy(arena, key), key.len};
        map->len++;
    }
    slot->value = value;
}
