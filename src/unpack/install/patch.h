/* Puts the prefix into a file while it streams by, in bounded memory. */
#pragma once

#include "core/model/plan.h"

typedef struct {
    const Patch *patch;
    Sink out;
    Buf placeholder, replacement, pending;
    bool past_first_lines;
    uint64_t zeros_owed; /* binary: what the current C string has shrunk by */
} Patcher;

/* `patch` is not PATCH_NONE. Fails with ERR_INPUT if a binary placeholder is too short. */
MUST_USE bool patcher_start(Patcher *patcher, const Patch *patch, const char *prefix, Sink out,
                            Err *err);
MUST_USE bool patcher_write(Patcher *patcher, Str bytes, Err *err);
MUST_USE bool patcher_finish(Patcher *patcher, Err *err);
void patcher_free(Patcher *patcher);

/* Adds the line or lines that make a script run under the absolute path `interpreter`, whatever
 * its length and characters. `argument` may be empty. `next_line` is the script's second line. */
void shebang_add(Buf *out, const char *interpreter, Str argument, Str next_line);
