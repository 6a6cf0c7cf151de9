/* libcurl takes logins from .netrc, but does not tell whether it found one for the host. */
#pragma once

#include "core/base/str.h"

/* A `default` entry is for no host in particular, and does not count. */
bool netrc_has_login(const char *url);
/* NULL if there is no home folder. */
const char *netrc_path(Arena *arena);
