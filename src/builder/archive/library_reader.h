/* libarchive, reading from a source. */
#pragma once

#include "core/base/source.h"
#include "core/os/encoding.h"

#include <archive.h>
#include <archive_entry.h>

/* Set `source` and `err`, and leave the rest zero. */
typedef struct {
    struct archive *archive;
    Source source;
    uint64_t position;
    Buf chunk;
    OsUtf8 utf8;
    bool source_failed;
    Err *err;
} LibraryReader;

/* UNPACK_ANY adds tar files and single files, compressed or not. */
typedef enum { UNPACK_7Z_OR_ZIP, UNPACK_ANY } UnpackFormats;

bool library_reader_open(LibraryReader *from, UnpackFormats formats);
/* `*entry` is NULL at the end. */
bool library_reader_next(LibraryReader *from, struct archive_entry **entry);
const char *library_reader_path(Arena *arena, struct archive_entry *entry);
/* ERR_UNFIT is how a failure of libarchive's own is told from the others. Always false. */
bool library_reader_fail(const LibraryReader *from);
void library_reader_free(LibraryReader *reader);
