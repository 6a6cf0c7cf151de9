/* Compares an installed prefix with its receipt. */
#pragma once

#include "unpack/install/receipt.h"

typedef struct {
    uint64_t checked;
    uint64_t bytecode; /* .pyc files that Python has rewritten or removed, which is no damage */
    TextList changed, missing; /* sorted, relative to the prefix */
    Err unreadable; /* about one that counts as changed only because it cannot be read, if any */
} Audit;

/* Whether Python may rewrite it. A .pyc outside __pycache__ has no source to be rebuilt from. */
bool is_bytecode_cache(Str path);
/* False for all but a plain file that can be read. */
bool file_has_hash(const char *path, Digest blake2b);

/* AUDIT_METADATA looks only at .dist-info and .egg-info, which tells what pip has done. */
typedef enum { AUDIT_ALL, AUDIT_METADATA } AuditScope;

/* Succeeds whatever it finds; it fails only if the receipt cannot be read. */
MUST_USE bool audit_prefix(Arena *arena, const char *prefix, const Receipt *receipt,
                           AuditScope scope, Audit *out, Err *err);
