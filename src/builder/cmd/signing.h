/* The user's signing key. */
#pragma once

#include "builder/signing/secret_key.h"
#include "core/cli/command.h"

extern const Option signing_options[];

typedef struct {
    const char *secret, *public;
} KeyPaths;

/* Fills in whichever path is NULL: from the other, or else with the default. */
MUST_USE bool key_paths_complete(Arena *arena, KeyPaths *paths, Err *err);
/* Makes the pair and its folders. It replaces no file. `password` may be NULL. */
MUST_USE bool key_pair_create(Arena *arena, KeyPaths paths, const char *password, SecretKey *out,
                              Err *err);
/* The key that --key names, or else the default one, which is made on first use. */
MUST_USE bool cli_signing_key(CommandContext *cli, SecretKey *out, Err *err);
void cli_report_key(CommandContext *cli, const PublicKey *key);
