/* Zip files, by their central directory alone (PKWARE's APPNOTE.TXT). libarchive cannot tell where
 * an entry's compressed bytes lie, which a plan needs. All faults fail with ERR_INTEGRITY. */
#pragma once

#include "builder/archive/scan.h"

typedef struct {
    const char *name; /* as stored; a folder's ends in a slash */
    uint64_t header_offset, stored_size, size, time;
    uint64_t room; /* the bytes up to whatever comes next in the file */
    uint32_t crc;
    uint16_t method;
    bool executable, encrypted;
    bool is_link; /* its content is the target */
} ZipEntry;

typedef VEC(ZipEntry) ZipEntries;

/* In the order that they lie in the file. */
MUST_USE bool zip_list(Arena *arena, Source zip, ZipEntries *out, Err *err);
/* Whether the unpacker can decode it. */
bool zip_has_codec(const ZipEntry *entry);
/* Sets the range and codec of `stream`. */
MUST_USE bool zip_locate(Source zip, const ZipEntry *entry, Stream *stream, Err *err);
/* Decodes an entry, checking its size and CRC. `binary_buffer` may be NULL. */
MUST_USE bool zip_scan(Arena *arena, Source zip, const ZipEntry *entry, bool keep_content,
                       BinaryBuffer *binary_buffer, Stream *stream, Scanned *out, Err *err);
