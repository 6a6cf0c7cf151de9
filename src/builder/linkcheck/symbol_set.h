/* Private to linkcheck: a set of symbols, by their hashes. */
#pragma once

#include "builder/binary/binary.h"

/* Push to it, and then call symbol_set_seal. */
typedef VEC(uint32_t) SymbolSet;

void symbol_set_seal(SymbolSet *set);
SymbolSet symbol_set_of_exports(Arena *arena, const Binary *binary);
/* Its place in the set, or SIZE_MAX. */
size_t symbol_set_find(const SymbolSet *set, uint32_t hash);
bool symbol_set_has(const SymbolSet *set, Str name);
