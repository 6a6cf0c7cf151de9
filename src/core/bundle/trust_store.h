/* The folders of .pub files whose keys need no --pubkey: the machine's, and the user's. */
#pragma once

#include "core/bundle/keys.h"

typedef struct {
    PublicKey key;
    const char *name, *path;
    bool of_machine;
} StoredKey;

typedef VEC(StoredKey) StoredKeys;

/* Those of both stores. Fails with ERR_INPUT on a file that holds no key. */
MUST_USE bool trust_store_read(Arena *arena, StoredKeys *out, Err *err);
/* It replaces no file. */
MUST_USE bool trust_store_add(Arena *arena, StoredKey *key, Err *err);
