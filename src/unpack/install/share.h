/* A prefix for many users. */
#pragma once

#include "unpack/install/link_source.h"

/* Lets all read what was installed, and makes its files read-only. What the user has added stays as
 * it is. Then it links what `link_source` has too, such as bytecode. That may be NULL. */
MUST_USE bool prefix_share(const char *prefix, LinkSource *link_source, Err *err);
