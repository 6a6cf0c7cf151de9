/* Puts back the files of a prefix that are changed or missing. */
#pragma once

#include "unpack/install/set_aside.h"

typedef struct {
    TextList paths;
    SetAside set_aside; /* what was there */
} Restored;

/* Restores those of `damaged` that the bundles have the bytes for. The receipt's plan decides, so
 * any bundle with the same packages will do. A package that pip has replaced comes back whole, or
 * not at all. Needs the tree lock on `prefix`. */
MUST_USE bool prefix_restore(Arena *arena, const char *prefix, const Receipt *receipt,
                             Bundle *bundles, size_t bundle_count, const TextList *damaged,
                             Restored *out, Err *err);
