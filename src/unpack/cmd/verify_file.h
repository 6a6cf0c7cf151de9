/* `verify` on a file that is no bundle: is it one of NVIDIA's originals? */
#pragma once

#include "core/cli/command.h"

/* False for whatever is meant as a bundle, so that no other file can pass for one. */
bool cli_names_other_file(const CommandContext *cli);
/* Fails with ERR_INTEGRITY unless the catalog has the file's hash. */
MUST_USE bool cli_verify_file(CommandContext *cli, Err *err);
