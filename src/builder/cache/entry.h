/* Small results that were costly to work out, kept in the cache under a key. Losing one is no harm,
 * so no call can fail. All are thread-safe. */
#pragma once

#include "builder/cache/cache.h"

bool cache_entry_load(Arena *arena, const Cache *cache, const char *key, Str *out);
void cache_entry_store(const Cache *cache, const char *key, Str value);
/* The same, for what other users of the cache may not read. */
void cache_entry_store_private(const Cache *cache, const char *key, Str value);
