/* Repairs a damaged bundle from its parity, from other damaged copies, or from both. */
#pragma once

#include "core/bundle/reader.h"

typedef struct {
    const char *path;
    TextList copies;
    const char *parity; /* NULL to look beside the bundle */
    const Trust *trust;
    Console *console;
} RepairOptions;

typedef struct {
    Bundle bundle;  /* as repaired; its content can no longer be read */
    uint64_t bytes; /* that were written anew */
    TextList files; /* that were written to; none if it was intact */
} Repaired;

/* Nothing is written unless the result is a sound bundle. Fails with ERR_INTEGRITY otherwise. */
MUST_USE bool bundle_repair(Arena *arena, const RepairOptions *options, Repaired *out, Err *err);
