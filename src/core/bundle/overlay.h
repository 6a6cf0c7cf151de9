/* A damaged file with patches over it, so that the result can be checked before the file is
 * touched. */
#pragma once

#include "core/os/file.h"
#include "core/os/thread.h"

#include <stdatomic.h>

typedef VEC(Source) Sources;

typedef struct {
    uint64_t offset, size, spooled_at;
} Overlaid;

typedef struct {
    Arena *arena;
    Source base;
    OsFile *spool;
    uint64_t spooled;
    VEC(Overlaid) patches; /* the later wins */
    OsMutex *mutex;
    atomic_bool
        is_shifted; /* some come from another place in the base, so it cannot be written over */
    atomic_uint_least64_t recognised; /* bytes of the base that the parity knows */
} Overlay;

/* The patches wait in `folder`. */
MUST_USE bool overlay_open(Arena *arena, Source base, const char *folder, Overlay *out, Err *err);
/* Thread-safe, but not while the overlay is being read. */
MUST_USE bool overlay_patch(Overlay *overlay, uint64_t offset, Str bytes, Err *err);
/* What neither the base nor a patch has reads as zeros. */
Source overlay_source(Overlay *overlay, uint64_t size);
/* Reads what there is of a range, and zeros for the rest. It fails only after Ctrl-C. */
MUST_USE bool read_leniently(Source source, uint64_t offset, void *out, size_t count, Err *err);
