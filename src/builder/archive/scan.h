/* What the builder learns about each file of a package by decoding it once. */
#pragma once

#include "builder/archive/binary_buffer.h"
#include "builder/binary/binary.h"
#include "core/model/plan.h"

typedef enum { SCANNED_FILE, SCANNED_LINK, SCANNED_DIRECTORY } ScannedKind;

#define SCANNED_START_BYTES 16

typedef struct {
    const char *path;
    ScannedKind kind;
    const char *target; /* link */
    bool executable;
    uint64_t time;
    uint64_t offset, size; /* in the decoded stream */
    Digest blake2b, sha256;
    char start[SCANNED_START_BYTES + 1]; /* its first bytes, terminated */
    Str content;                         /* only if it was asked for */
    const Binary *binary; /* only if it is compiled, and the scan had a binary buffer */
} Scanned;

typedef VEC(Scanned) ScannedFiles;

/* Whether the content of the file at `path` is to be kept. */
typedef bool KeepContent(Str path);

/* Fills in the size, BLAKE2b and kind of a file that lies in no archive. `binary_buffer` may be
 * NULL. */
MUST_USE bool scan_whole(Arena *arena, Source content, BinaryBuffer *binary_buffer, Scanned *file,
                         Err *err);
/* The plan entry that installs `file` at `path`. */
PlanEntry scanned_entry(const Scanned *file, const char *path);
