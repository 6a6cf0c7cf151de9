/* The little of Python's packaging that a mirror needs too: names, and METADATA's headers. */
#pragma once

#include "core/base/str.h"

/* Lower case, with each run of "-", "_" and "." as one "-" (PEP 503). */
const char *project_name(Arena *arena, Str name);
/* The values of a header, in order. They live in `arena`. */
TextList metadata_values(Arena *arena, Str headers, const char *name);
/* The first value, or NULL. */
const char *metadata_value(Arena *arena, Str headers, const char *name);
