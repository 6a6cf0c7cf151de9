#include "builder/cache/named_hash.h"

#include <openssl/evp.h>

static void context_free(EVP_MD_CTX **self) { EVP_MD_CTX_free(*self); }

static bool check(int result, Err *err) {
    return result == 1 || err_set(err, ERR_OTHER, "libcrypto cannot compute that hash");
}

static bool absorb(void *self, Str bytes, Err *err) {
    return check(EVP_DigestUpdate(self, bytes.ptr, bytes.len), err);
}

bool hash_named(Arena *arena, const char *algorithm, Source source, const char **hex, Err *err) {
    AUTO(context_free) EVP_MD_CTX *self = memory_check(EVP_MD_CTX_new());
    AUTO(buf_free) Buf text = {0};
    unsigned char bytes[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    if (!check(EVP_DigestInit_ex(self, EVP_get_digestbyname(algorithm), NULL), err) ||
        !source_copy(source, (Sink){absorb, self}, err) ||
        !check(EVP_DigestFinal_ex(self, bytes, &size), err))
        return false;
    for (unsigned i = 0; i < size; i++)
        buf_format(&text, "%02x", bytes[i]);
    *hex = str_copy(arena, buf_str(&text));
    return true;
}

bool hash_check_named(const char *algorithm, Source source, const char *expected, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *actual = NULL;
    if (!hash_named(&scratch, algorithm, source, &actual, err))
        return false;
    if (str_is_any_case(str_from(actual), expected))
        return true;
    err_set(err, ERR_INTEGRITY, "its %s is %s, not the listed %s",
            str_env_name(&scratch, "", algorithm), actual, expected);
    return err_hint(err, "the mirror or a proxy gave other bytes; try another mirror");
}
