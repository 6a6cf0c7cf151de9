/* The other hashes that addresses and other tools' lists give, such as MD5 and SHA-512. */
#pragma once

#include "core/base/source.h"

/* Those that an address may end in (PEP 503), weakest first. */
#define HASH_NAMES LIST_OF("md5", "sha1", "sha224", "sha256", "sha384", "sha512")

/* The form that a RequestedPackage lists, or NULL if the algorithm is unknown or `hex` does not
 * fit. */
const char *hash_listed_form(Arena *arena, Str algorithm, Str hex);
/* `algorithm` is as hashlib spells it. `*hex` lives in `arena`. */
MUST_USE bool hash_named(Arena *arena, const char *algorithm, Source source, const char **hex,
                         Err *err);
/* Fails with ERR_INTEGRITY unless the source has the hash `expected`. */
MUST_USE bool hash_check_named(const char *algorithm, Source source, const char *expected,
                               Err *err);
/* The name that Git gives a file of that content. */
MUST_USE bool hash_git_blob(Arena *arena, Source source, const char **hex, Err *err);
