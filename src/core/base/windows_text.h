/* Windows' rules for paths and command lines, as text alone. The builder applies them for a target,
 * so they are compiled everywhere. */
#pragma once

#include "core/base/buf.h"
#include "core/base/err.h"

/* For a path that has passed path_check. Fails with ERR_INTEGRITY on a name that Windows refuses,
 * changes, or takes for a device or an alternate stream. */
MUST_USE bool windows_check_path(const char *path, Err *err);
/* The length that Windows' limits count, in UTF-16 units. */
uint64_t windows_length(Str text);
/* With backslashes. */
const char *windows_path(Arena *arena, const char *path);
/* The \\?\ form, which has no limit of 260 characters, of a path that starts with a drive or a
 * share. NULL for any other. Either slash will do, and a bare "C:" is that drive's root. */
const char *windows_long_path(Arena *arena, const char *path);
/* One word of a command line, as the C runtime splits it. */
void windows_quote(Buf *out, const char *word);
