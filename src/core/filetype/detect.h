/* What kind of file some bytes are, whatever the file is called. */
#pragma once

#include "core/model/plan.h"

/* Enough for a self-extracting file's script or program. */
#define FILE_TYPE_START_BYTES (4 * MIB)

typedef enum {
    FILE_TYPE_OTHER,
    FILE_TYPE_HTML,
    FILE_TYPE_TAR, /* or anything else that is compressed as tar files are */
    FILE_TYPE_ZIP,
    FILE_TYPE_7Z, /* alone, or behind a Windows program */
    FILE_TYPE_MAKESELF,
} FileTypeKind;

typedef struct {
    FileTypeKind kind;
    Packing payload;   /* as the file declares it, so it may reach past the end */
    bool is_readable;  /* makeself: its payload is one tar, in a form that we can decode */
    const char *label; /* makeself */
    const char *md5;   /* makeself: what it states for `summed`, or NULL */
    Packing summed;
} FileType;

/* `start` is the first bytes of a file that has `size` in all. */
FileType file_type_of_start(Arena *arena, Str start, uint64_t size);
MUST_USE bool file_type_of(Arena *arena, Source file, FileType *out, Err *err);
