/* Private to archive: takes a file's bytes and fills in its Scanned. */
#pragma once

#include "builder/archive/scan.h"
#include "builder/cache/sha256.h"
#include "core/hash/blake2b.h"

typedef struct {
    Blake2b blake2b;
    Sha256 sha256;
    Scanned *file;
    uint64_t seen;
    bool keep;
    bool has_sha256;             /* the file has it already */
    BinaryBuffer *binary_buffer; /* NULL once the file is known not to be compiled */
    Buf content;
} Examiner;

/* Fails with ERR_INPUT if content that is to be kept is over the limit for a document. */
MUST_USE bool examiner_start(Examiner *examiner, Scanned *file, bool keep,
                             BinaryBuffer *binary_buffer, Err *err);
MUST_USE bool examiner_add(Examiner *examiner, Str bytes, Err *err);
MUST_USE bool examiner_finish(Examiner *examiner, Arena *arena, Err *err);
void examiner_free(Examiner *examiner);
