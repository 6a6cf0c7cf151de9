/* Reed-Solomon recovery data for a bundle. docs/reference/bundle-format.md has the file's layout.
 */
#pragma once

#include "core/base/digest.h"
#include "core/bundle/overlay.h"
#include "core/bundle/own_files.h"
#include "core/os/progress.h"

#define PARITY_PERCENT_MAX 100

typedef struct {
    uint64_t percent;
    uint64_t size, volume_bytes; /* of the bundle */
    Digest head_blake2b;
    uint64_t data_rows, parity_rows, block_bytes, stripes;
    Source file;
} Parity;

/* Needs `percent`, `volume_bytes` and `head_blake2b`, and fills in the rest. */
MUST_USE bool parity_write(Parity *parity, Source bundle, RandomWriter out, Console *console,
                           Err *err);
/* Fails with ERR_INTEGRITY if neither copy of its header is sound. */
MUST_USE bool parity_open(Arena *arena, const char *path, Parity *out, Err *err);
/* Patches each bad block of the overlay's base that the `copies` or the parity can supply. */
MUST_USE bool parity_repair(const Parity *parity, const Sources *copies, Overlay *overlay,
                            Console *console, Err *err);
