#include "builder/planner/path_owners.h"

#include "core/hash/blake2b.h"

#include <stdlib.h>

static PathOwner *find_slot(const PathOwners *owners, uint64_t key) {
    size_t at = (key >> 1) & (owners->cap - 1);
    while (owners->slots[at].key != 0 && owners->slots[at].key != key)
        at = (at + 1) & (owners->cap - 1);
    return &owners->slots[at];
}

static void grow(PathOwners *owners) {
    PathOwners old = *owners;
    owners->cap = MAX(1024, old.cap * 2);
    owners->slots = memory_check(calloc(owners->cap, sizeof(PathOwner)));
    for (size_t i = 0; i < old.cap; i++)
        if (old.slots[i].key != 0)
            *find_slot(owners, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

PathOwner *path_owner_at(PathOwners *owners, Str path) {
    uint64_t key = 0;
    memcpy(&key, blake2b_of(path).bytes, sizeof key);
    key |= 1; /* zero marks a free slot */
    if (owners->len * 8 >= owners->cap * 7)
        grow(owners);
    PathOwner *claim = find_slot(owners, key);
    owners->len += claim->key == 0;
    claim->key = key;
    return claim;
}

void path_owners_free(PathOwners *owners) {
    free(owners->slots);
    *owners = (PathOwners){0};
}
