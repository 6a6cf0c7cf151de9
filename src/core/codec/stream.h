/* Where compressed bytes lie, and how they are decoded. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    CODEC_NONE,
    CODEC_DEFLATE,
    CODEC_BZIP2,
    CODEC_XZ,
    CODEC_ZSTD,
    CODEC_GZIP,
    CODEC_ZIP_LZMA
} Codec;

/* A range of compressed bytes. */
typedef struct {
    uint64_t offset, size;
    Codec codec;
    uint64_t window;
} Packing;

/* Compressed bytes inside a member of the bundle. */
typedef struct {
    const char *package, *member;
    uint64_t offset, size;
    Codec codec;
    uint64_t window; /* the memory that decoding takes, for zstd, xz and LZMA */
    Packing within;  /* unless its size is zero, the range lies in the decoded bytes of this one */
    bool has_crc32;
    uint32_t crc32; /* of the decoded bytes, as a zip lists it */
} Stream;

Stream stream_of(Packing packing);
Packing stream_packing(const Stream *stream);
