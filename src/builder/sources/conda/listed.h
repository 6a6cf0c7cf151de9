/* The list of files that a conda package installs: info/paths.json, or in old packages info/files
 * and info/has_prefix (CEP 34). */
#pragma once

#include "builder/sources/conda/contents.h"

typedef struct {
    const char *path;
    bool is_directory;
    Patch patch;
} ListedFile;

typedef VEC(ListedFile) ListedFiles;

/* Every path has passed path_check. Fails with ERR_INTEGRITY. */
MUST_USE bool listed_read(Arena *arena, const Contents *contents, ListedFiles *out, Err *err);
