/* The files whose hash this process has checked: the cache's own, and those that it borrows from
 * their owner in place of a copy. All calls are thread-safe. */
#pragma once

#include "builder/cache/cache.h"
#include "core/os/file.h"

struct HashedFiles *hashed_files_new(Arena *arena);
void hashed_note_in_cache(const Cache *cache, Digest sha256);
bool hashed_in_cache(const Cache *cache, Digest sha256);

/* `stat` was taken before the file at the absolute `path` was hashed. Later runs look there too. */
void borrowed_note(const Cache *cache, Digest sha256, const char *path, OsStat stat);
/* Borrows the file if it has that hash. */
bool borrowed_try(const Cache *cache, Digest sha256, const char *path);
/* Its path, which lasts as long as the cache; or NULL. */
const char *borrowed_find(const Cache *cache, Digest sha256);
/* Fails with ERR_INPUT if one has been written to since it was hashed. */
MUST_USE bool borrowed_check_unchanged(const Cache *cache, Err *err);
