/* Large files that change under one address, such as repodata. The cache keeps the last copy, and
 * the server is asked whether it is still current. */
#pragma once

#include "builder/cache/cache.h"
#include "core/os/progress.h"

/* `*out` is the file's content, and stays open as long as `arena` lives. */
MUST_USE bool listing_fetch(const Cache *cache, Http *http, Arena *arena, const char *url,
                            Progress *progress, HttpResponse *response, Source *out, Err *err);
/* Drops a copy that turned out to be unreadable, so that it is not taken as current again. */
void listing_forget(const Cache *cache, const char *url);
