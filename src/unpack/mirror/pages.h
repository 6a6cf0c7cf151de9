/* A mirror's pages: the Python index, the conda channel's repodata, and the front page. */
#pragma once

#include "unpack/mirror/index.h"

typedef struct {
    const char *path;
    Str content;
} MirrorPage;

typedef VEC(MirrorPage) MirrorPages;

/* `contents` is tidy. Its own record is among them. */
MirrorPages pages_make(Arena *arena, const MirrorIndex *contents);
