#include "core/hash/blake2b.h"

bool hash_init(Err *err) {
    return sodium_init() >= 0 || err_set(err, ERR_OTHER, "libsodium could not start");
}

void blake2b_start(Blake2b *hash) {
    crypto_generichash_init(&hash->state, NULL, 0, sizeof(Digest));
}

void blake2b_add(Blake2b *hash, Str bytes) {
    crypto_generichash_update(&hash->state, (const unsigned char *)bytes.ptr, bytes.len);
}

Digest blake2b_finish(Blake2b *hash) {
    Digest digest;
    crypto_generichash_final(&hash->state, digest.bytes, sizeof digest.bytes);
    return digest;
}

Digest blake2b_of(Str bytes) {
    Blake2b hash;
    blake2b_start(&hash);
    blake2b_add(&hash, bytes);
    return blake2b_finish(&hash);
}

static bool absorb(void *hash, Str bytes, Err *err) {
    (void)err;
    blake2b_add(hash, bytes);
    return true;
}

bool blake2b_of_source(Source source, Digest *out, Err *err) {
    Blake2b hash;
    blake2b_start(&hash);
    if (!source_copy(source, (Sink){absorb, &hash}, err))
        return false;
    *out = blake2b_finish(&hash);
    return true;
}
