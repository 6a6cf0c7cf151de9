/* SHA-256 for the builder, through libcrypto, which is ten times as fast as libsodium's.
 * It is a library of its own, so that the unpacker does not link libcrypto. */
#pragma once

#include "core/base/digest.h"
#include "core/base/source.h"

/* Zero is a hash of nothing so far. */
typedef struct {
    struct evp_md_ctx_st *self;
} Sha256;

void sha256_add(Sha256 *hash, Str bytes);
/* Leaves `hash` empty again. */
Digest sha256_finish(Sha256 *hash);
void sha256_free(Sha256 *hash);
Sink sha256_sink(Sha256 *hash);
Digest sha256_of(Str bytes);
MUST_USE bool sha256_of_source(Source source, Digest *out, Err *err);
