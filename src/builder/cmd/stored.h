/* Reads a stored lock, from its own file or out of a bundle. */
#pragma once

#include "core/cli/command.h"
#include "core/model/lock.h"

bool names_bundle(const char *path);
/* `path` is a lock or a bundle, whose signer is checked if --pubkey is given. */
MUST_USE bool cli_load_lock(CommandContext *cli, const char *path, Lock *out, Err *err);
