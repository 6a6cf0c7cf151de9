/* The password of a signing key: from GAPCRATE_PASSWORD, or typed at a terminal. */
#pragma once

#include "builder/signing/secret_key.h"
#include "core/cli/command.h"

PasswordSource call_password_source(Call *call);
/* One that is typed is asked for twice. Fails with ERR_INPUT. */
MUST_USE bool call_new_password(Call *call, const char *path, const char **out, Err *err);
