/* What is read before any signature counts: frame 0, keys, parity and the list of volumes. */
#include "harness.h"

#include "builder/signing/secret_key.h"
#include "core/bundle/head.h"
#include "core/bundle/parity.h"
#include "core/bundle/volumes.h"

static bool no_password(void *self, const char *path, const char **password, Err *err) {
    (void)self, (void)password;
    return err_set(err, ERR_INPUT, "no password for %s", path);
}

static void as_head(Arena *arena, Str bytes) {
    AUTO(buf_free) Buf again = {0};
    Head head;
    uint64_t size = 0;
    Err err = {0};
    if (!fuzz_explained(head_read(arena, source_over(&bytes), &head, &size, &err), &err))
        return;
    head_write(&again, &head);
    REQUIRE(str_equal(buf_str(&again), str_head(bytes, size)));
}

void fuzz_one(Arena *arena, Str bytes) {
    PublicKey key, again;
    SecretKey secret;
    Err err = {0};
    as_head(arena, bytes);
    if (key_parse(bytes, &key))
        REQUIRE(key_parse(str_from(key_text(&key).text), &again) && key_equal(&key, &again));
    signature_parse(bytes, &(Signature){0});
    const char *path = fuzz_file("a.volumes", bytes);
    fuzz_explained(secret_key_load(path, (PasswordSource){no_password}, &secret, &err), &err);
    fuzz_explained(parity_open(arena, path, &(Parity){0}, &err), &err);
    volumes_explain("a.tar.zst", &err);
}
