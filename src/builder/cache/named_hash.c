#include "builder/cache/named_hash.h"

#include <inttypes.h>
#include <openssl/evp.h>

static void context_free(EVP_MD_CTX **self) { EVP_MD_CTX_free(*self); }

static bool check(int result, Err *err) {
    return result == 1 || err_set(err, ERR_OTHER, "libcrypto cannot compute that hash");
}

static bool absorb(void *self, Str bytes, Err *err) {
    return check(EVP_DigestUpdate(self, bytes.ptr, bytes.len), err);
}

static const EVP_MD *digest_named(const char *algorithm) {
    static const char *const names[][2] = {
        {"md5", "md5"},           {"sha1", "sha1"},          {"sha224", "sha224"},
        {"sha256", "sha256"},     {"sha384", "sha384"},      {"sha512", "sha512"},
        {"sha3_224", "sha3-224"}, {"sha3_256", "sha3-256"},  {"sha3_384", "sha3-384"},
        {"sha3_512", "sha3-512"}, {"blake2b", "blake2b512"}, {"blake2s", "blake2s256"}};
    for (size_t i = 0; i < COUNT(names); i++)
        if (text_equal(names[i][0], algorithm))
            return EVP_get_digestbyname(names[i][1]);
    return NULL;
}

const char *hash_listed_form(Arena *arena, Str algorithm, Str hex) {
    const char *name = str_lower(arena, algorithm), *digits = str_lower(arena, hex);
    const EVP_MD *digest = digest_named(name);
    if (!digest || hex.len != 2 * (size_t)EVP_MD_size(digest) || !str_all(hex, is_hex_digit))
        return NULL;
    return text_equal(name, "sha256") ? digits : str_format(arena, "%s:%s", name, digits);
}

static bool hash_after(Arena *arena, const char *algorithm, Str start, Source source,
                       const char **hex, Err *err) {
    AUTO(context_free) EVP_MD_CTX *self = memory_check(EVP_MD_CTX_new());
    AUTO(buf_free) Buf text = {0};
    unsigned char bytes[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    if (!check(EVP_DigestInit_ex(self, digest_named(algorithm), NULL), err) ||
        !absorb(self, start, err) || !source_copy(source, (Sink){absorb, self}, err) ||
        !check(EVP_DigestFinal_ex(self, bytes, &size), err))
        return false;
    for (unsigned i = 0; i < size; i++)
        buf_format(&text, "%02x", bytes[i]);
    *hex = str_copy(arena, buf_str(&text));
    return true;
}

bool hash_named(Arena *arena, const char *algorithm, Source source, const char **hex, Err *err) {
    return hash_after(arena, algorithm, STR(""), source, hex, err);
}

bool hash_git_blob(Arena *arena, Source source, const char **hex, Err *err) {
    const char *header = str_format(arena, "blob %" PRIu64, source.size);
    return hash_after(arena, "sha1", (Str){header, strlen(header) + 1}, source, hex, err);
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
    return err_hint(err, "the mirror or a proxy sent a different file; try another mirror");
}
