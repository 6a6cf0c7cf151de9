#include "builder/planner/path_owners.h"

#include "core/hash/blake2b.h"

#include <stdlib.h>

static Claim *find_slot(const Claims *claims, uint64_t key) {
    size_t at = (key >> 1) & (claims->cap - 1);
    while (claims->slots[at].key != 0 && claims->slots[at].key != key)
        at = (at + 1) & (claims->cap - 1);
    return &claims->slots[at];
}

static void grow(Claims *claims) {
    Claims old = *claims;
    claims->cap = MAX(1024, old.cap * 2);
    claims->slots = memory_check(calloc(claims->cap, sizeof(Claim)));
    for (size_t i = 0; i < old.cap; i++)
        if (old.slots[i].key != 0)
            *find_slot(claims, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

Claim *claims_at(Claims *claims, Str path) {
    uint64_t key = 0;
    memcpy(&key, blake2b_of(path).bytes, sizeof key);
    key |= 1; /* zero marks a free slot */
    if (claims->len * 8 >= claims->cap * 7)
        grow(claims);
    Claim *claim = find_slot(claims, key);
    claims->len += claim->key == 0;
    claim->key = key;
    return claim;
}

void claims_free(Claims *claims) {
    free(claims->slots);
    *claims = (Claims){0};
}
