/* Which pack each file of a compact bundle goes into, and where. A pack is a tar archive of one
 * frame, or of one file that takes several. */
#pragma once

#include "core/model/plan.h"

typedef struct Packed {
    PlanEntry entry; /* as in the old plan */
    size_t stream;   /* its place among that plan's streams */
    bool is_in_base;
    const char *kind;
    const struct Packed *twin; /* the one that is stored for these bytes, which may be this one */
    uint64_t offset;           /* of the bytes in the pack */
    uint64_t spooled_at;       /* of the tar header, among all packs; only if it is stored */
} Packed;

typedef VEC(Packed) PackedFiles;

typedef struct {
    Packed **files;
    size_t count;
    uint64_t spooled_at, size;
} Pack;

typedef VEC(Pack) Packs;

/* Fills in the files' places. The largest packs come first, so that the cores end together. */
Packs packing_choose(Arena *arena, PackedFiles *files);
void packing_add_header(Buf *out, const Packed *file);
