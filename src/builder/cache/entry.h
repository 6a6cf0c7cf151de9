/* Small results that were costly to work out, kept in the cache under a key. Losing one is no harm,
 * so no call can fail. All are thread-safe. */
#pragma once

#include "builder/cache/cache.h"

bool memo_get(Arena *arena, const Cache *cache, const char *key, Str *out);
void memo_put(const Cache *cache, const char *key, Str value);
/* The same, for what other users of the cache may not read. */
void memo_put_private(const Cache *cache, const char *key, Str value);
