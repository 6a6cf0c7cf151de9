/* Brings files of this machine into the cache. */
#pragma once

#include "builder/cache/cache.h"

/* Hashes each of `paths`, on all cores, and fills in the hash, size and path of the download at the
 * same index. Only what the cache lacks, and cannot borrow, is copied. */
MUST_USE bool cache_take_local(const Cache *cache, Arena *arena, const TextList *paths,
                               Downloads *downloads, Err *err);
