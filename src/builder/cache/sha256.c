#include "builder/cache/sha256.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>

static void require(int result) {
    if (result != 1) {
        fputs("error: libcrypto cannot compute SHA-256\n", stderr);
        _Exit(1);
    }
}

void sha256_add(Sha256 *hash, Str bytes) {
    if (!hash->self) {
        hash->self = memory_check(EVP_MD_CTX_new());
        require(EVP_DigestInit_ex(hash->self, EVP_sha256(), NULL));
    }
    require(EVP_DigestUpdate(hash->self, bytes.ptr, bytes.len));
}

Digest sha256_finish(Sha256 *hash) {
    Digest digest;
    sha256_add(hash, STR(""));
    require(EVP_DigestFinal_ex(hash->self, digest.bytes, NULL));
    sha256_free(hash);
    return digest;
}

void sha256_free(Sha256 *hash) {
    EVP_MD_CTX_free(hash->self);
    hash->self = NULL;
}

static bool absorb(void *hash, Str bytes, Err *err) {
    (void)err;
    sha256_add(hash, bytes);
    return true;
}

Sink sha256_sink(Sha256 *hash) { return (Sink){absorb, hash}; }

Digest sha256_of(Str bytes) {
    Sha256 hash = {0};
    sha256_add(&hash, bytes);
    return sha256_finish(&hash);
}

bool sha256_of_source(Source source, Digest *out, Err *err) {
    AUTO(sha256_free) Sha256 hash = {0};
    if (!source_copy(source, sha256_sink(&hash), err))
        return false;
    *out = sha256_finish(&hash);
    return true;
}
