/* Who owns each path of the prefix. It keeps a hash of the path, not the text, so that millions of
 * files take little memory. Zero is an empty table. */
#pragma once

#include "core/base/str.h"

typedef enum { OWNED_NONE, OWNED_DIRECTORY, OWNED_LEAF } OwnedKind;

typedef struct {
    uint64_t key;
    uint32_t content; /* part of a hash, to tell whether two owners bring the same */
    uint16_t owner;
    uint8_t kind;
    bool emitted;
} PathOwner;

typedef struct {
    PathOwner *slots;
    size_t len, cap;
} PathOwners;

/* The path's claim, of kind OWNED_NONE if it is new. Valid until the next call. */
PathOwner *path_owner_at(PathOwners *owners, Str path);
void path_owners_free(PathOwners *owners);
