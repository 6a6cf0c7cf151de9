/* A lock in the formats of other tools. */
#pragma once

#include "builder/context.h"
#include "core/model/lock.h"

typedef struct {
    const Lock *lock;
    const BuilderContext
        *context; /* gives the addresses; NULL for paths into an extracted bundle */
    bool with_hashes;
    TextList warnings; /* what the format could not hold */
} ExportOptions;

typedef bool Exporter(Arena *arena, ExportOptions *options, Buf *out, Err *err);

MUST_USE bool export_requirements(Arena *arena, ExportOptions *options, Buf *out, Err *err);
MUST_USE bool export_pylock(Arena *arena, ExportOptions *options, Buf *out, Err *err);
MUST_USE bool export_conda_explicit(Arena *arena, ExportOptions *options, Buf *out, Err *err);
MUST_USE bool export_cyclonedx(Arena *arena, ExportOptions *options, Buf *out, Err *err);
