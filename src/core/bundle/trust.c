#include "core/bundle/trust.h"

#include "core/bundle/trust_store.h"

bool trust_load(Arena *arena, const TextList *named, TrustPolicy policy, Console *console,
                Trust *out, Err *err) {
    StoredKeys stored = {0};
    *out = (Trust){.named_by_user = named->len > 0, .policy = policy, .console = console};
    for (size_t i = 0; i < named->len; i++) {
        PublicKey key;
        if (!key_of_argument(named->items[i], &key, err))
            return err_wrap(err, "--pubkey");
        VEC_PUSH(arena, &out->keys, key);
    }
    if (!out->named_by_user && !trust_store_read(arena, &stored, err))
        return false;
    for (size_t i = 0; i < stored.len; i++)
        VEC_PUSH(arena, &out->keys, stored.items[i].key);
    return true;
}

static bool is_trusted(const Trust *trust, const PublicKey *key) {
    for (size_t i = 0; i < trust->keys.len; i++)
        if (key_equal(key, &trust->keys.items[i]))
            return true;
    return false;
}

/* Anyone can give their key a second id, so ids do not tell signers apart. */
static Signer find_trusted(const Trust *trust, const Head *head) {
    const PublicKey *counted[SIGNATURES_MAX];
    Signer signer = {0};
    size_t count = 0;
    for (size_t i = 0; i < head->signature_count; i++) {
        const PublicKey *key = &head->signatures[i].signer;
        bool is_new = signer.is_trusted[i] = is_trusted(trust, key);
        for (size_t k = 0; k < count; k++)
            is_new &= memcmp(counted[k]->bytes, key->bytes, sizeof key->bytes) != 0;
        if (is_new)
            counted[count++] = key;
    }
    signer.key = count ? *counted[0] : head->signatures[0].signer;
    signer.trusted = count > 0;
    signer.trusted_count = count;
    return signer;
}

/* A key's id is its first characters, so a typing mistake after those leaves it the same. */
static bool fail_wrong_key(const PublicKey *signer, const PublicKey *given, Err *err) {
    if (text_equal(key_id(signer).text, key_id(given).text)) {
        err_set(err, ERR_INTEGRITY,
                "wrong key: the bundle is signed by the key with the fingerprint %s, but --pubkey "
                "has the fingerprint %s",
                key_fingerprint(signer).text, key_fingerprint(given).text);
        return err_hint(
            err, "look for a typing mistake in the key, such as l for I or O for 0, or copy the "
                 "builder's .pub file; if the key is right, this bundle is not the builder's");
    }
    err_set(err, ERR_INTEGRITY, "wrong key: the bundle is signed by key %s, but --pubkey is key %s",
            key_id(signer).text, key_id(given).text);
    return err_hint(err, "ask the person who built the bundle for their public key; if you gave "
                         "that key, this bundle is not theirs");
}

bool trust_check(const Trust *trust, const Head *head, Signer *out, Err *err) {
    *out = find_trusted(trust, head);
    if (out->trusted_count < trust->required_signers) {
        err_set(err, ERR_INTEGRITY,
                "too few signers: %ju trusted signers are required, and the bundle has %zu, of %zu "
                "in all",
                trust->required_signers, out->trusted_count, head->signature_count);
        return err_hint(err, "give each signer's key with --pubkey or `trust add`; `gapcrate sign` "
                             "adds a signature");
    }
    if (out->trusted)
        return true;
    if (trust->named_by_user && trust->keys.len > 0)
        return fail_wrong_key(&out->key, &trust->keys.items[0], err);
    if (trust->policy == TRUST_OPTIONAL)
        return true;
    out->trusted = console_can_ask(trust->console) &&
                   console_confirm(trust->console,
                                   "This bundle is signed by a key that this machine does not know."
                                   "\n  fingerprint %s\n"
                                   "Is that the fingerprint that its builder gave you?",
                                   key_fingerprint(&out->key).text);
    if (out->trusted)
        return true;
    err_set(err, ERR_INTEGRITY, "no trusted key: the bundle is signed by key %s (fingerprint %s)",
            key_id(&out->key).text, key_fingerprint(&out->key).text);
    return err_hint(
        err,
        "give the builder's public key with --pubkey KEY, or save it once with `trust add KEY`");
}
