/* Holds one compiled file at a time while its package streams by. Its tables lie anywhere, and
 * mostly before the record that says where, so they cannot be picked out in passing. */
#pragma once

#include "core/base/source.h"
#include "core/os/file.h"

/* A larger file goes to disk. */
#define STASH_MEMORY (2 * MIB)

/* Set `arena` and `folder`, and leave the rest zero. */
typedef struct {
    Arena *arena;
    const char *folder; /* for the scratch file, which is made when first needed */
    OsFile *file;
    char *memory;
    Str held;
} Stash;

/* Stores the bytes at `offset` of a file that has `size` in all. Any beyond that are dropped. */
MUST_USE bool stash_write(Stash *stash, uint64_t size, uint64_t offset, Str bytes, Err *err);
/* The file, once all of it is written. Valid until the next write. */
MUST_USE bool stash_source(Stash *stash, uint64_t size, Source *out, Err *err);
