/* Ed25519 keys and signatures in minisign's formats. */
#pragma once

#include "core/base/buf.h"
#include "core/base/err.h"

typedef struct {
    unsigned char id[8];
    unsigned char bytes[32];
} PublicKey;

/* Its trusted comment carries the signer's public key, so that a reader can tell damage from a
 * wrong key. That copy proves nothing about who signed. */
typedef struct {
    PublicKey signer;
    unsigned char of_message[64], of_comment[64];
} Signature;

typedef struct {
    char text[64];
} KeyText;

/* The one line that --pubkey and `minisign -P` take. */
KeyText key_text(const PublicKey *key);
/* As minisign shows it. The id is a label that anyone can choose; the fingerprint is a hash. */
KeyText key_id(const PublicKey *key);
KeyText key_fingerprint(const PublicKey *key);
bool key_equal(const PublicKey *a, const PublicKey *b);
/* Takes a whole key file or just its second line. */
bool key_parse(Str text, PublicKey *out);

/* These fail with ERR_INPUT. */
MUST_USE bool key_load(const char *path, PublicKey *out, Err *err);
/* `typed` is a key's text or its file. */
MUST_USE bool key_of_argument(const char *typed, PublicKey *out, Err *err);
/* It replaces no file. */
MUST_USE bool key_save(const char *path, const PublicKey *key, Err *err);

/* minisign's "ED" signs the BLAKE2b-512 of the message. */
typedef struct {
    unsigned char bytes[64];
} Prehash;

/* What the two halves of a signature sign. The second is in `out`. */
Prehash signature_prehash(Str message);
const unsigned char *signature_comment(Buf *out, const Signature *signature);
bool signature_matches(const Signature *signature, Str message);
/* The text always has the same length. */
void signature_write(Buf *out, const Signature *signature);
/* Accepts only the very bytes that signature_write gives. */
bool signature_parse(Str text, Signature *out);
