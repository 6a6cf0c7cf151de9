/* The file, or the volumes, that a bundle is written to. None has its name before all are whole. */
#pragma once

#include "core/bundle/volumes.h"
#include "core/os/file.h"
#include "core/os/thread.h"

/* Zero is one that was never begun. */
typedef struct {
    Arena arena;
    const char *stem;
    const char *model;     /* a file whose access the new ones get; may be NULL */
    uint64_t volume_bytes; /* zero for one file */
    uint64_t size;
    OsTemp *files;
    size_t count;
    OsMutex *mutex;
} Output;

MUST_USE bool output_begin(Output *output, const char *stem, uint64_t volume_bytes,
                           const char *model, Err *err);
RandomWriter output_writer(Output *output);
/* Reads back what was written. */
Source output_source(Output *output);
/* Puts them in place together with their list of hashes and `parity`, which may be NULL, and
 * removes the `obsolete` files: all of this, or nothing. */
MUST_USE bool output_commit(Output *output, OsTemp *parity, const TextList *obsolete, Err *err);
void output_discard(Output *output);
