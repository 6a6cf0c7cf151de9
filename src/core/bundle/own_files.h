/* Knows the files that gapcrate writes by their content, so that they are not packed into the next
 * bundle, and so that no other file is replaced in their stead. */
#pragma once

#include "core/base/str.h"

#define PARITY_ENDING ".parity"
#define PARITY_MAGIC "gapcrate parity\n"

typedef enum {
    OWN_NONE,
    OWN_BUNDLE, /* or its first volume */
    OWN_LATER_VOLUME,
    OWN_VOLUME_LIST,
    OWN_PARITY,
    OWN_LOCK,
} OwnKind;

/* A damaged file counts as long as its start is sound. */
OwnKind own_file_kind(const char *path);
/* The first few KiB of a file. Empty if it is no plain file, or cannot be read. */
Str file_start(Arena *arena, const char *path);
