/* A wheel's METADATA, and the other header files of a Python package. */
#pragma once

#include "builder/archive/zip.h"
#include "core/model/python_text.h"

/* A short name for its licence, or NULL. */
const char *metadata_license(Arena *arena, Str headers);

/* The name of the wheel's .dist-info folder. Fails with ERR_INTEGRITY unless there is one. */
MUST_USE bool wheel_find_dist_info(Arena *arena, const ZipEntries *entries, const char *project,
                                   const char **out, Err *err);
