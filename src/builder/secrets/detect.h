/* Tells which of the user's files must not leave this machine. docs/reference/files.md has the
 * rules. */
#pragma once

#include "core/base/source.h"

typedef enum {
    SECRET_NONE,
    SECRET_SIGNING_KEY, /* ours or minisign's */
    SECRET_PRIVATE_KEY,
    SECRET_CREDENTIALS, /* by its name */
    SECRET_LOGIN,       /* in a recipe or in settings */
    SECRET_IN_ARCHIVE,  /* a private key or a credential file */
} SecretKind;

/* Only so much of a file is looked at. */
#define SECRET_BYTES_READ (16 * MIB)

/* `start` is the file's content, up to SECRET_BYTES_READ. */
SecretKind secret_kind(const char *path, Str start);
/* Whether all that is in a folder of this name counts as credentials. */
bool is_credential_folder(const char *name);
/* "it holds a private key". */
const char *secret_reason(SecretKind kind);
