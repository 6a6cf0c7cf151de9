/* Any archive, as its files and the streams that they lie in. Nothing in it is run. */
#pragma once

#include "builder/archive/folder.h"
#include "builder/archive/scan.h"
#include "builder/context.h"
#include "core/filetype/detect.h"

typedef struct {
    const BuilderContext *context;
    const char *path;
    Source file;
    Arena *lasting; /* for `ArchiveIndex.content`, if that is made */
    BinaryBuffer *binary_buffer;
    KeepContent *keep; /* may be NULL */
    PathRule rule;     /* what is worth repacking; other archives give all that they have */
} ArchiveRequest;

typedef struct {
    Scanned file;
    size_t stream;
} ArchiveItem;

typedef VEC(ArchiveItem) ArchiveItems;

typedef struct {
    Source content; /* what the streams lie in */
    bool repacked;  /* that is a tar file which we made, not the archive */
    VEC(Stream) streams;
    ArchiveItems items;
    TextList warnings;
} ArchiveIndex;

/* A quick look: the paths of a zip or 7z file, or the first few of a tar. */
TextList archive_peek_paths(Arena *arena, Source file, const FileType *type);

/* Fails with ERR_INPUT if it is no archive, and with ERR_INTEGRITY if it is damaged. */
MUST_USE bool archive_index_read(Arena *arena, const ArchiveRequest *request, ArchiveIndex *out,
                                 Err *err);
/* The same for an item of `outer` that is a makeself file. */
MUST_USE bool archive_index_enter(Arena *arena, const ArchiveRequest *request,
                                  const ArchiveIndex *outer, const ArchiveItem *item,
                                  ArchiveIndex *out, Err *err);
/* The first `count` bytes of an item. */
MUST_USE bool archive_item_copy(const ArchiveIndex *listing, const ArchiveItem *item,
                                uint64_t count, Sink sink, Err *err);
