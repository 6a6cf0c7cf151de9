#include "core/base/digest.h"

bool digest_equal(Digest a, Digest b) { return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0; }

bool digest_parse(Str hex, Digest *out) {
    if (hex.len != 2 * sizeof out->bytes)
        return false;
    for (size_t i = 0; i < sizeof out->bytes; i++) {
        int high = hex_value(hex.ptr[2 * i]), low = hex_value(hex.ptr[2 * i + 1]);
        if (high < 0 || low < 0)
            return false;
        out->bytes[i] = (unsigned char)(high << 4 | low);
    }
    return true;
}

static DigestText spell(Digest digest, const char *alphabet, size_t bits_per_char) {
    DigestText out = {{0}};
    size_t total_bits = 8 * sizeof digest.bytes;
    for (size_t bit = 0; bit < total_bits; bit += bits_per_char) {
        size_t at = bit / 8;
        unsigned window = (unsigned)digest.bytes[at] << 8;
        if (at + 1 < sizeof digest.bytes)
            window |= digest.bytes[at + 1];
        unsigned value = window >> (16 - bits_per_char - bit % 8) & ((1U << bits_per_char) - 1);
        out.text[bit / bits_per_char] = alphabet[value];
    }
    return out;
}

DigestText digest_hex(Digest digest) { return spell(digest, "0123456789abcdef", 4); }

DigestText digest_base64(Digest digest) {
    return spell(digest, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_", 6);
}
