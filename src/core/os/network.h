/* The system's own settings for downloads. */
#pragma once

#include "core/base/url.h"

/* The authorities that it trusts, as PEM; empty if none were found. */
Str os_certificates(Arena *arena);
/* The proxy for that address in Windows' Internet settings, or NULL. */
const char *os_proxy_for(Arena *arena, const UrlParts *url);
