/* A file on a server, read by ranges, so that a large wheel's metadata costs only kilobytes. */
#pragma once

#include "builder/http/http.h"

/* `*out` lives in `arena`. Fails with ERR_NETWORK, also where the server has no ranges. */
MUST_USE bool remote_file_open(Http *http, Arena *arena, const char *url, Source *out, Err *err);
