#include "core/bundle/keys.h"

#include "core/bundle/key_file.h"
#include "core/hash/blake2b.h"

#include <stdio.h>

#define TRUSTED_PREFIX "trusted comment: "
#define SIGNER_PREFIX "gapcrate signer "

KeyText key_text(const PublicKey *key) {
    AUTO(buf_free) Buf bytes = {0}, line = {0};
    buf_add_text(&bytes, "Ed");
    buf_add(&bytes, BYTES(key->id));
    buf_add(&bytes, BYTES(key->bytes));
    add_base64_line(&line, buf_str(&bytes));
    KeyText out = {{0}};
    memcpy(out.text, line.ptr, line.len - 1);
    return out;
}

KeyText key_id(const PublicKey *key) {
    KeyText out = {{0}};
    for (size_t i = 0; i < sizeof key->id; i++)
        snprintf(out.text + 2 * i, 3, "%02X", key->id[sizeof key->id - 1 - i]);
    return out;
}

KeyText key_fingerprint(const PublicKey *key) {
    DigestText hex = digest_hex(blake2b_of(BYTES(key->bytes)));
    KeyText out = {{0}};
    for (size_t group = 0; group < 8; group++)
        snprintf(out.text + 5 * group, 6, "%.4s%s", hex.text + 4 * group, group < 7 ? "-" : "");
    return out;
}

bool key_equal(const PublicKey *a, const PublicKey *b) { return memcmp(a, b, sizeof *a) == 0; }

bool key_parse(Str text, PublicKey *out) {
    AUTO(buf_free) Buf storage = {0};
    Reader reader = decode_base64(key_line(text), &storage);
    bool is_ed25519 = str_is(reader_take(&reader, 2), "Ed");
    reader_copy(&reader, out->id, sizeof out->id);
    reader_copy(&reader, out->bytes, sizeof out->bytes);
    return is_ed25519 && read_to_end(&reader);
}

bool key_load(const char *path, PublicKey *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf storage = {0};
    Str text;
    if (!read_key_file(&scratch, path, &text, err))
        return false;
    if (key_parse(text, out))
        return true;
    if (decode_base64(key_line(text), &storage).rest.len == SECRET_KEY_BYTES) {
        err_set(err, ERR_INPUT, "'%s' is a secret key, not a public one", path);
        return err_hint(err,
                        "use the .pub file, and keep the secret key on the machine that builds");
    }
    err_set(err, ERR_INPUT, "'%s' is not a minisign public key", path);
    return err_hint(err, "a public key is a line of 56 characters that starts with RW");
}

bool key_of_argument(const char *typed, PublicKey *out, Err *err) {
    if (key_parse(str_from(typed), out))
        return true;
    if (os_stat(typed).kind != OS_MISSING)
        return key_load(typed, out, err);
    err_set(err, ERR_INPUT, "'%s' is neither a file nor a key: it has %zu characters", typed,
            strlen(typed));
    return err_hint(err, "give the .pub file, or its line of 56 characters that starts with RW; "
                         "`gapcrate build` prints both");
}

bool key_save(const char *path, const PublicKey *key, Err *err) {
    AUTO(buf_free) Buf text = {0};
    buf_format(&text, UNTRUSTED_PREFIX "minisign public key %s\n%s\n", key_id(key).text,
               key_text(key).text);
    return write_key_file(path, buf_str(&text), OS_MODE_PLAIN, err);
}

Prehash signature_prehash(Str message) {
    Prehash hash;
    crypto_generichash(hash.bytes, sizeof hash.bytes, (const unsigned char *)message.ptr,
                       message.len, NULL, 0);
    return hash;
}

const unsigned char *signature_comment(Buf *out, const Signature *signature) {
    buf_add(out, BYTES(signature->of_message));
    buf_format(out, SIGNER_PREFIX "%s", key_text(&signature->signer).text);
    return (const unsigned char *)out->ptr;
}

bool signature_matches(const Signature *signature, Str message) {
    AUTO(buf_free) Buf comment = {0};
    const unsigned char *key = signature->signer.bytes,
                        *bytes = signature_comment(&comment, signature);
    Prehash hash = signature_prehash(message);
    return crypto_sign_verify_detached(signature->of_message, hash.bytes, sizeof hash, key) == 0 &&
           crypto_sign_verify_detached(signature->of_comment, bytes, comment.len, key) == 0;
}

void signature_write(Buf *out, const Signature *signature) {
    AUTO(buf_free) Buf bytes = {0};
    buf_add_text(&bytes, "ED");
    buf_add(&bytes, BYTES(signature->signer.id));
    buf_add(&bytes, BYTES(signature->of_message));
    buf_add_text(out, UNTRUSTED_PREFIX "gapcrate bundle signature\n");
    add_base64_line(out, buf_str(&bytes));
    buf_format(out, TRUSTED_PREFIX SIGNER_PREFIX "%s\n", key_text(&signature->signer).text);
    add_base64_line(out, BYTES(signature->of_comment));
}

bool signature_parse(Str text, Signature *out) {
    AUTO(buf_free) Buf first = {0}, second = {0}, again = {0};
    Str rest = text, lines[4];
    for (size_t i = 0; i < COUNT(lines); i++)
        if (!str_next(&rest, '\n', &lines[i]))
            return false;
    Reader of_message = decode_base64(lines[1], &first);
    Reader of_comment = decode_base64(lines[3], &second);
    reader_take(&of_message, 2 + sizeof out->signer.id);
    reader_copy(&of_message, out->of_message, sizeof out->of_message);
    reader_copy(&of_comment, out->of_comment, sizeof out->of_comment);
    if (!str_eat(&lines[2], TRUSTED_PREFIX SIGNER_PREFIX) || !key_parse(lines[2], &out->signer))
        return false;
    signature_write(&again, out);
    return str_equal(buf_str(&again), text);
}
