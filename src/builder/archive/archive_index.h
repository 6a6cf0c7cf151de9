/* Any archive, as its files and the streams that they lie in. Nothing in it is run. */
#pragma once

#include "builder/archive/folder.h"
#include "builder/archive/scan.h"
#include "builder/cache/cache.h"
#include "core/filetype/detect.h"

typedef struct {
    const Cache *cache;
    const char *path;
    Source file;
    Arena *lasting; /* for `Opened.content`, if that is made */
    Stash *stash;
    KeepContent *keep; /* may be NULL */
    PathRule rule;     /* what is worth repacking; other archives give all that they have */
} Opening;

typedef struct {
    Scanned file;
    size_t stream;
} Item;

typedef VEC(Item) Items;

typedef struct {
    Source content; /* what the streams lie in */
    bool repacked;  /* that is a tar file which we made, not the archive */
    VEC(Stream) streams;
    Items items;
    TextList warnings;
} Opened;

/* A quick look: the paths of a zip or 7z file, or the first few of a tar. */
TextList opened_peek(Arena *arena, Source file, const Shape *shape);

/* Fails with ERR_INPUT if it is no archive, and with ERR_INTEGRITY if it is damaged. */
MUST_USE bool opened_read(Arena *arena, const Opening *opening, Opened *out, Err *err);
/* The same for an item of `outer` that is a makeself file. */
MUST_USE bool opened_enter(Arena *arena, const Opening *opening, const Opened *outer,
                           const Item *item, Opened *out, Err *err);
/* The first `count` bytes of an item. */
MUST_USE bool opened_pour(const Opened *opened, const Item *item, uint64_t count, Sink sink,
                          Err *err);
