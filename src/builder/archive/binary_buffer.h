/* Holds one compiled file at a time while its package streams by. Its tables lie anywhere, and
 * mostly before the record that says where, so they cannot be picked out in passing. */
#pragma once

#include "core/base/source.h"
#include "core/os/file.h"

/* A larger file goes to disk. */
#define BINARY_BUFFER_MEMORY (2 * MIB)

/* Set `arena` and `folder`, and leave the rest zero. */
typedef struct {
    Arena *arena;
    const char *folder; /* for the scratch file, which is made when first needed */
    OsFile *file;
    char *memory;
    Str held;
} BinaryBuffer;

/* Stores the bytes at `offset` of a file that has `size` in all. Any beyond that are dropped. */
MUST_USE bool binary_buffer_write(BinaryBuffer *binary_buffer, uint64_t size, uint64_t offset,
                                  Str bytes, Err *err);
/* The file, once all of it is written. Valid until the next write. */
MUST_USE bool binary_buffer_source(BinaryBuffer *binary_buffer, uint64_t size, Source *out,
                                   Err *err);
