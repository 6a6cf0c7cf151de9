/* Compresses on all cores into one gzip member, whose bytes do not depend on their number. */
#pragma once

#include "core/base/source.h"

typedef struct {
    Buf plain, packed;
    uint32_t crc;
} GzipBlock;

/* Set `out`, and leave the rest zero. */
typedef struct {
    Sink out;
    GzipBlock *blocks;
    size_t count, filled;
    uint32_t crc;
    uint64_t size;
} GzipWriter;

MUST_USE bool gzip_write(GzipWriter *writer, Str bytes, Err *err);
MUST_USE bool gzip_finish(GzipWriter *writer, Err *err);
void gzip_writer_free(GzipWriter *writer);
