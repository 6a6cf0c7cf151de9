#include "core/hash/portable_sha256.h"

#include <sodium.h>

static bool absorb(void *state, Str bytes, Err *err) {
    (void)err;
    crypto_hash_sha256_update(state, (const unsigned char *)bytes.ptr, bytes.len);
    return true;
}

bool portable_sha256_of(Source source, Digest *out, Err *err) {
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    if (!source_copy(source, (Sink){absorb, &state}, err))
        return false;
    crypto_hash_sha256_final(&state, out->bytes);
    return true;
}
