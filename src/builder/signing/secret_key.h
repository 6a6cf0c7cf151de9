/* Secret keys and their files, in minisign's format, with or without a password. */
#pragma once

#include "core/base/source.h"
#include "core/bundle/keys.h"

typedef struct {
    PublicKey public;
    unsigned char bytes[64];
} SecretKey;

/* Called only for a key that has a password. */
typedef struct {
    bool (*ask)(void *self, const char *path, const char **password, Err *err);
    void *self;
} PasswordSource;

/* Fails with ERR_INPUT. */
MUST_USE bool secret_key_load(const char *path, PasswordSource source, SecretKey *out, Err *err);
SecretKey secret_key_new(void);
/* Makes a pair and writes both files, or neither. It replaces no file. `password` may be NULL. */
MUST_USE bool secret_key_create(const char *secret_path, const char *public_path,
                                const char *password, SecretKey *out, Err *err);
void secret_key_wipe(SecretKey *key);
Signature signature_make(const SecretKey *key, Str message);
/* The same for a file of any size. */
MUST_USE bool signature_make_for(const SecretKey *key, Source message, Signature *out, Err *err);
