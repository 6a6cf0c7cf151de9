/* Brings a lock's files into the cache, from whichever mirrors are configured. */
#pragma once

#include "builder/context.h"
#include "core/model/lock.h"

/* `paths` gets each pin's file in the cache. With `offline`, nothing is sent, and a file that the
 * cache lacks fails with ERR_NETWORK. */
MUST_USE bool fetch_packages(Arena *arena, const BuilderContext *context,
                             const LockedPackages *packages, bool offline, TextList *paths,
                             Err *err);

/* The same in two steps, so that other threads can start on the files that are there. */
typedef struct {
    Arena *arena;
    const Cache *cache;
    Downloads downloads;
    const size_t *download_of_package;
} Fetch;

/* Sends only requests for addresses. `arena` is fetch_finish's too. */
MUST_USE bool fetch_begin(Arena *arena, const BuilderContext *context,
                          const LockedPackages *packages, bool offline, TextList *paths, Fetch *out,
                          Err *err);
MUST_USE bool fetch_finish(const Fetch *fetch, Err *err);
/* Both are safe while that runs. */
bool fetch_has(const Fetch *fetch, size_t package);
bool fetch_has_all(const Fetch *fetch);
