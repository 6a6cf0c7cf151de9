/* Looks for secrets in whole files, and inside archives. */
#pragma once

#include "builder/cache/cache.h"
#include "builder/secrets/detect.h"
#include "core/model/lock.h"

typedef struct {
    const char *path;
    SecretKind kind;
} Secret;

typedef VEC(Secret) Secrets;

/* How much of an archive is searched: its start, or all of it, which may take long. */
typedef enum { SECRET_IN_START, SECRET_IN_WHOLE } SecretDepth;

/* `shown` is its path within its folder. */
MUST_USE bool secret_of_file(const char *path, const char *shown, SecretDepth depth,
                             SecretKind *out, Err *err);
/* Those of every kind in a wheel that was just built. */
MUST_USE bool secrets_in_wheel(Arena *arena, const char *path, Secrets *out, Err *err);
/* Fails with ERR_INPUT if the pinned file, which is at `path`, must not go into a bundle: it holds
 * a signing key, or it was made from a folder, and holds a secret that nobody asked for. */
MUST_USE bool secrets_check_package(const Cache *cache, const LockedPackage *package,
                                    const char *path, Err *err);
/* Always false. */
bool secret_fail_signing_key(const char *name, Err *err);
