/* Who owns each path of the prefix. It keeps a hash of the path, not the text, so that millions of
 * files take little memory. Zero is an empty table. */
#pragma once

#include "core/base/str.h"

typedef enum { CLAIM_NONE, CLAIM_DIRECTORY, CLAIM_LEAF } ClaimKind;

typedef struct {
    uint64_t key;
    uint32_t content; /* part of a hash, to tell whether two owners bring the same */
    uint16_t owner;
    uint8_t kind;
    bool emitted;
} Claim;

typedef struct {
    Claim *slots;
    size_t len, cap;
} Claims;

/* The path's claim, of kind CLAIM_NONE if it is new. Valid until the next call. */
Claim *claims_at(Claims *claims, Str path);
void claims_free(Claims *claims);
