/* URL text that must be read as libcurl reads it. Results live in `arena`. */
#pragma once

#include "core/base/url.h"

/* Resolves a link found at `base`, dropping its fragment. NULL if either is malformed. */
const char *url_resolve(Arena *arena, const char *base, const char *link);
/* Whether a proxy's address is well formed, so that no part of a password is taken for its host. */
bool url_valid_proxy(const char *address);
bool url_is_web(const UrlParts *url);
