/* A prefix for many users. */
#pragma once

#include "unpack/install/link_source.h"

/* Makes the installed files read-only, and with `opens` lets all read them. What the user has added
 * stays as it is. Then it links what `link_source` has too, such as bytecode. That may be NULL. */
MUST_USE bool prefix_share(const char *prefix, bool opens, LinkSource *link_source, Err *err);
/* For link scripts, in a tree that has taken over the modes of a shared one. */
void prefix_allow_writing(const char *prefix);
