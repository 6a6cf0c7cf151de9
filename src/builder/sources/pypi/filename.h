/* What the name of a file on an index says. */
#pragma once

#include "builder/sources/pypi/tags.h"

typedef struct {
    Version version;
    bool is_wheel;
    WheelName wheel;
} FileName;

/* False unless it is a wheel or a source archive of `project`. `*out` borrows `file` and `arena`.
 */
bool filename_parse(Arena *arena, const char *file, const char *project, FileName *out);
