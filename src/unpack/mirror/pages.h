/* A mirror's pages: the Python index, the conda channel's repodata, and the front page. */
#pragma once

#include "unpack/mirror/index.h"

typedef struct {
    const char *path;
    Str content;
} Page;

typedef VEC(Page) Pages;

/* `stock` is tidy. Its own record is among them. */
Pages pages_make(Arena *arena, const Stock *stock);
