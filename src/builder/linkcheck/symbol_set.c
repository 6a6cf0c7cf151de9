#include "builder/linkcheck/symbol_set.h"

#include <stdlib.h>

static int ascending(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

void symbol_set_seal(SymbolSet *set) {
    size_t kept = 0;
    VEC_SORT(set, ascending);
    for (size_t i = 0; i < set->len; i++)
        if (kept == 0 || set->items[kept - 1] != set->items[i])
            set->items[kept++] = set->items[i];
    set->len = kept;
}

SymbolSet symbol_set_of_exports(Arena *arena, const Binary *binary) {
    SymbolSet set = {0};
    uint32_t hash = 0;
    for (Str rest = binary->exports; exports_next(&rest, &hash);)
        VEC_PUSH(arena, &set, hash);
    symbol_set_seal(&set);
    return set;
}

size_t symbol_set_find(const SymbolSet *set, uint32_t hash) {
    const uint32_t *found =
        set->len > 0 ? bsearch(&hash, set->items, set->len, sizeof hash, ascending) : NULL;
    return found ? (size_t)(found - set->items) : SIZE_MAX;
}

bool symbol_set_has(const SymbolSet *set, Str name) {
    return symbol_set_find(set, symbol_hash(name)) != SIZE_MAX;
}
