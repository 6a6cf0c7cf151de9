/* The exact tar headers and uncompressed zstd frames that a bundle is made of. They are written
 * here, not by a library, because their bytes are part of the format and must never change. */
#pragma once

#include "core/base/buf.h"
#include "core/base/reader.h"

#define TAR_BLOCK 512
#define RAW_FRAME_HEADER_BYTES 10
#define RAW_BLOCK_HEADER_BYTES 3

/* A ustar header, after a pax one where the name or size needs it. */
void tar_add_header(Buf *out, const char *name, uint64_t size, bool executable);
typedef struct {
    const char *name;
    const char *target; /* of a symbolic link */
    bool is_folder;
    bool may_be_huge; /* gives the header one length, whatever `size` turns out to be */
    unsigned mode;
    uint64_t size, time;
} TarEntry;

/* The same for any entry, owned by root. */
void tar_add_entry(Buf *out, const TarEntry *entry);
size_t tar_padding(uint64_t size);
/* Reads just enough of any tar header to step over it, if its size is under 8 GiB. False if `block`
 * is not a header. */
bool tar_skim_header(Str block, uint64_t *following_bytes, bool *is_entry);
/* The content of the next member, which has a plain ustar header. Checks only its size. */
Str tar_take_member(Reader *reader);

uint64_t raw_frame_size(uint64_t content_size);
/* `content` is not empty, and is under 4 GiB. */
void raw_frame_add(Buf *out, Str content);
/* The same in steps. `at` is the place of `bytes` in the content. */
void raw_frame_start(Buf *out, uint64_t content_size);
void raw_frame_continue(Buf *out, Str bytes, uint64_t at, uint64_t content_size);
bool raw_frame_parse_header(Str header, uint64_t *content_size);
/* Joins the blocks of a frame of raw_frame_size(content_size) bytes, without checking them. */
Str raw_frame_content(Arena *arena, Str frame, size_t content_size);
