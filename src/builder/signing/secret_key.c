#include "builder/signing/secret_key.h"

#include "core/base/text.h"
#include "core/bundle/key_file.h"
#include "core/hash/blake2b.h"
#include "core/os/thread.h"

#define SCRYPT_STEPS crypto_pwhash_scryptsalsa208sha256_OPSLIMIT_SENSITIVE
#define SCRYPT_MEMORY crypto_pwhash_scryptsalsa208sha256_MEMLIMIT_SENSITIVE
/* A file that asks for this many times minisign's own cost is taken to be damaged. */
#define COST_FACTOR_MAX 8

typedef struct {
    bool has_password;
    unsigned char salt[crypto_pwhash_scryptsalsa208sha256_SALTBYTES];
    uint64_t steps, memory;
    struct {
        unsigned char id[8], bytes[64];
        Digest checksum; /* minisign leaves it zero in a key with no password */
    } sealed;
} Stored;

static void stored_wipe(Stored *stored) { sodium_memzero(stored, sizeof *stored); }

static void buf_wipe(Buf *buf) {
    if (buf->ptr)
        sodium_memzero(buf->ptr, buf->cap);
    buf_free(buf);
}

static Digest checksum_of(const Stored *stored) {
    Blake2b hash;
    blake2b_start(&hash);
    blake2b_add(&hash, STR("Ed"));
    blake2b_add(&hash, BYTES(stored->sealed.id));
    blake2b_add(&hash, BYTES(stored->sealed.bytes));
    return blake2b_finish(&hash);
}

/* Doing it twice undoes it. */
static bool apply_password(Stored *stored, const char *password, Err *err) {
    unsigned char stream[sizeof stored->sealed], *sealed = (unsigned char *)&stored->sealed;
    if (crypto_pwhash_scryptsalsa208sha256(stream, sizeof stream, password, strlen(password),
                                           stored->salt, stored->steps, stored->memory) != 0) {
        err_set(err, ERR_OTHER, "a key's password takes %s of memory, and there is not that much",
                size_label(stored->memory).text);
        return err_hint(err, "sign on a machine that has more memory");
    }
    for (size_t i = 0; i < sizeof stream; i++)
        sealed[i] ^= stream[i];
    sodium_memzero(stream, sizeof stream);
    return true;
}

static bool parse(Str text, Stored *out) {
    AUTO(buf_wipe) Buf storage = {0};
    Reader reader = decode_base64(key_line(text), &storage);
    Str algorithms = reader_take(&reader, 6);
    reader_copy(&reader, out->salt, sizeof out->salt);
    out->steps = reader_le(&reader, 8);
    out->memory = reader_le(&reader, 8);
    reader_copy(&reader, &out->sealed, sizeof out->sealed);
    out->has_password = str_is(algorithms, "EdScB2");
    return read_to_end(&reader) &&
           (out->has_password ? out->steps / COST_FACTOR_MAX <= SCRYPT_STEPS &&
                                    out->memory / COST_FACTOR_MAX <= SCRYPT_MEMORY
                              : str_equal(algorithms, STR("Ed\0\0B2")));
}

/* The key holds its seed and its public half, so one must give the other. */
static bool take_key(const Stored *stored, SecretKey *out) {
    memcpy(out->public.id, stored->sealed.id, sizeof out->public.id);
    crypto_sign_seed_keypair(out->public.bytes, out->bytes, stored->sealed.bytes);
    return sodium_memcmp(out->bytes, stored->sealed.bytes, sizeof out->bytes) == 0;
}

static bool unseal(Stored *stored, const char *path, PasswordSource source, Err *err) {
    const char *password = NULL;
    if (!source.ask(source.self, path, &password, err) || !apply_password(stored, password, err))
        return false;
    if (digest_equal(checksum_of(stored), stored->sealed.checksum))
        return true;
    err_set(err, ERR_INPUT, "wrong password for the key '%s'", path);
    return err_hint(err, "try again; if the password is right, the file is damaged");
}

bool secret_key_load(const char *path, PasswordSource source, SecretKey *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(stored_wipe) Stored stored = {0};
    Str text;
    PublicKey public;
    if (!read_key_file(&scratch, path, &text, err))
        return false;
    if (parse(text, &stored)) {
        if (stored.has_password && !unseal(&stored, path, source, err))
            return false;
        if (take_key(&stored, out))
            return true;
    }
    if (key_parse(text, &public)) {
        err_set(err, ERR_INPUT, "'%s' is a public key, and signing needs the secret one", path);
        return err_hint(err, "use the .key file that was made with it");
    }
    err_set(err, ERR_INPUT, "'%s' is not a minisign secret key, or is damaged", path);
    return err_hint(err, "restore it from a backup, or make a new pair with `gapcrate keygen`");
}

SecretKey secret_key_new(void) {
    SecretKey key;
    randombytes_buf(key.public.id, sizeof key.public.id);
    crypto_sign_keypair(key.public.bytes, key.bytes);
    return key;
}

static bool render(const SecretKey *key, const char *password, Buf *out, Err *err) {
    AUTO(stored_wipe) Stored stored = {0};
    AUTO(buf_wipe) Buf bytes = {0};
    memcpy(stored.sealed.id, key->public.id, sizeof stored.sealed.id);
    memcpy(stored.sealed.bytes, key->bytes, sizeof stored.sealed.bytes);
    stored.sealed.checksum = checksum_of(&stored);
    if (password) {
        randombytes_buf(stored.salt, sizeof stored.salt);
        stored.steps = SCRYPT_STEPS;
        stored.memory = SCRYPT_MEMORY;
        if (!apply_password(&stored, password, err))
            return false;
    }
    buf_add(&bytes, password ? STR("EdScB2") : STR("Ed\0\0B2"));
    buf_add(&bytes, BYTES(stored.salt));
    buf_add_le(&bytes, stored.steps, 8);
    buf_add_le(&bytes, stored.memory, 8);
    buf_add(&bytes, (Str){(const char *)&stored.sealed, sizeof stored.sealed});
    buf_add_text(out, UNTRUSTED_PREFIX "minisign secret key made by gapcrate\n");
    add_base64_line(out, buf_str(&bytes));
    return true;
}

bool secret_key_create(const char *secret_path, const char *public_path, const char *password,
                       SecretKey *out, Err *err) {
    AUTO(buf_wipe) Buf text = {0};
    *out = secret_key_new();
    if (!render(out, password, &text, err) ||
        !write_key_file(secret_path, buf_str(&text), OS_MODE_SECRET, err))
        return false;
    if (key_save(public_path, &out->public, err))
        return true;
    os_remove_file(secret_path);
    return false;
}

void secret_key_wipe(SecretKey *key) { sodium_memzero(key, sizeof *key); }

static Signature sign_prehash(const SecretKey *key, Prehash hash) {
    AUTO(buf_free) Buf comment = {0};
    Signature signature = {.signer = key->public};

    crypto_sign_detached(signature.of_message, NULL, hash.bytes, sizeof hash.bytes, key->bytes);
    const unsigned char *bytes = signature_comment(&comment, &signature);
    crypto_sign_detached(signature.of_comment, NULL, bytes, comment.len, key->bytes);
    return signature;
}

Signature signature_make(const SecretKey *key, Str message) {
    return sign_prehash(key, signature_prehash(message));
}

static bool absorb(void *state, Str bytes, Err *err) {
    crypto_generichash_update(state, (const unsigned char *)bytes.ptr, bytes.len);
    return os_keep_going(err);
}

bool signature_make_for(const SecretKey *key, Source message, Signature *out, Err *err) {
    crypto_generichash_state state;
    Prehash hash;
    crypto_generichash_init(&state, NULL, 0, sizeof hash.bytes);
    if (!source_copy(message, (Sink){absorb, &state}, err))
        return false;
    crypto_generichash_final(&state, hash.bytes, sizeof hash.bytes);
    *out = sign_prehash(key, hash);
    return true;
}
