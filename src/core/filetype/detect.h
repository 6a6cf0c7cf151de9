/* What kind of file some bytes are, whatever the file is called. */
#pragma once

#include "core/model/plan.h"

/* Enough for a self-extracting file's script or program. */
#define SHAPE_START_BYTES (4 * MIB)

typedef enum {
    SHAPE_OTHER,
    SHAPE_HTML,
    SHAPE_TAR, /* or anything else that is compressed as tar files are */
    SHAPE_ZIP,
    SHAPE_7Z, /* alone, or behind a Windows program */
    SHAPE_MAKESELF,
} ShapeKind;

typedef struct {
    ShapeKind kind;
    Packing payload;   /* as the file declares it, so it may reach past the end */
    bool is_readable;  /* makeself: its payload is one tar, in a form that we can decode */
    const char *label; /* makeself */
    const char *md5;   /* makeself: what it states for `summed`, or NULL */
    Packing summed;
} Shape;

/* `start` is the first bytes of a file that has `size` in all. */
Shape shape_of_start(Arena *arena, Str start, uint64_t size);
MUST_USE bool shape_of(Arena *arena, Source file, Shape *out, Err *err);
