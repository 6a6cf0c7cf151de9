/* Whose bundles this machine accepts. A key that travels with a bundle is not trust. */
#pragma once

#include "core/bundle/head.h"
#include "core/os/console.h"

typedef enum {
    TRUST_REQUIRED,
    TRUST_OPTIONAL, /* an unknown signer passes, unless the user named keys */
} TrustPolicy;

typedef struct {
    VEC(PublicKey) keys;
    bool named_by_user;
    TrustPolicy policy;
    Console *console;
    uint64_t required_signers; /* whatever the policy */
} Trust;

typedef struct {
    PublicKey key;
    bool trusted;
    size_t trusted_count;            /* of the distinct keys among all its signers */
    bool is_trusted[SIGNATURES_MAX]; /* for each of the signatures */
} Signer;

/* Each of `named` is a key file or a key's text. With none, the trust store's keys are used.
 * Fails with ERR_INPUT. */
MUST_USE bool trust_load(Arena *arena, const TextList *named, TrustPolicy policy, Console *console,
                         Trust *out, Err *err);
/* Finds a trusted signer, asking at a terminal if need be. Fails with ERR_INTEGRITY. */
MUST_USE bool trust_check(const Trust *trust, const Head *head, Signer *out, Err *err);
