/* Frame 0 of a bundle: the manifest and its signatures, in the one form that they can have. */
#pragma once

#include "core/base/digest.h"
#include "core/bundle/keys.h"
#include "core/os/dir.h"

#define SIGNATURES_MAX 16

typedef struct {
    Str manifest;
    Signature signatures[SIGNATURES_MAX];
    size_t signature_count;
} Head;

void head_write(Buf *out, const Head *head);

/* Of the whole frame. It stands for every byte of a sound bundle. */
Digest head_hash(const Head *head);

/* Whether the file begins as a bundle does. */
bool head_may_start(Source file);
/* Reads frame 0 and checks that it is canonical and that every signature matches the manifest.
 * Whether a signer is to be trusted is for the caller. Fails with ERR_INTEGRITY. */
MUST_USE bool head_read(Arena *arena, Source bundle, Head *out, uint64_t *frame_size, Err *err);
/* The same from separate files in `folder`, where head_save put them. */
MUST_USE bool head_load(Arena *arena, const char *folder, Head *out, Err *err);

MUST_USE bool head_save(const Head *head, const OsStage *stage, const char *folder, Err *err);
