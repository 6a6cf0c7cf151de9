/* A 256-bit hash value, of SHA-256 or BLAKE2b, and its spellings. */
#pragma once

#include "core/base/str.h"

typedef struct {
    unsigned char bytes[32];
} Digest;

typedef struct {
    char text[65];
} DigestText;

bool digest_equal(Digest a, Digest b);
bool digest_parse(Str hex, Digest *out);
DigestText digest_hex(Digest digest);
/* URL-safe and unpadded, as in a wheel's RECORD. */
DigestText digest_base64(Digest digest);
