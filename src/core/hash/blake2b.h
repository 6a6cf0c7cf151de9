/* BLAKE2b-256, which covers a bundle's frames and files. */
#pragma once

#include "core/base/digest.h"
#include "core/base/source.h"

#include <sodium.h>

typedef struct {
    crypto_generichash_state state;
} Blake2b;

/* Starts libsodium, which picks its fastest code. Call once, before any thread. */
MUST_USE bool hash_init(Err *err);

void blake2b_start(Blake2b *hash);
void blake2b_add(Blake2b *hash, Str bytes);
Digest blake2b_finish(Blake2b *hash);
Digest blake2b_of(Str bytes);
MUST_USE bool blake2b_of_source(Source source, Digest *out, Err *err);
