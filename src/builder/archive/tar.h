/* Finds where each file of a compressed tar archive lies in the decoded stream. */
#pragma once

#include "builder/archive/scan.h"

/* Appends the entries to `out` in the archive's order. A hard link becomes a file with its
 * target's place. Paths are tidy but not yet checked. `binary_buffer` may be NULL. Fails with
 * ERR_INTEGRITY. */
MUST_USE bool tar_scan(Arena *arena, Source member, const Stream *stream, KeepContent *keep,
                       BinaryBuffer *binary_buffer, ScannedFiles *out, Err *err);
/* The first few paths, as far as they can be had without decoding much. */
TextList tar_peek(Arena *arena, Source member, const Stream *stream);
