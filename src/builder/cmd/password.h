/* The password of a signing key: from GAPCRATE_PASSWORD, or typed at a terminal. */
#pragma once

#include "builder/signing/secret_key.h"
#include "core/cli/command.h"

PasswordSource cli_password_source(CommandContext *cli);
/* One that is typed is asked for twice. Fails with ERR_INPUT. */
MUST_USE bool cli_new_password(CommandContext *cli, const char *path, const char **out, Err *err);
