/* Why a file is not what its name promises. */
#pragma once

#include "core/base/source.h"
#include "core/catalog/nvidia_files.h"

typedef enum { FLAW_NONE, FLAW_HTML, FLAW_CUT_SHORT } FlawKind;

typedef struct {
    FlawKind kind;
    const char *reason; /* such as "looks cut short: it is empty" */
} Flaw;

/* What shows without a hash. `size` is what it should have, or zero. With `thorough`, a compressed
 * file that does not state its length is decoded. What cannot be read has no flaw. */
Flaw flaw_find(Arena *arena, Source file, uint64_t size, bool thorough);
/* Fails with ERR_INTEGRITY, saying what to do about it. */
bool flaw_fail(Flaw flaw, const char *name, Err *err);
/* The same for a file that has the name of `original`, but the hash `actual`. */
bool flaw_fail_impostor(const Original *original, const char *name, Source file, Digest actual,
                        Err *err);
