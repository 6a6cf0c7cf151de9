/* Runs a command inside an installed environment. */
#pragma once

#include "unpack/install/receipt.h"

/* Becomes `command`, with the variables that activation sets. Returns only on failure. */
MUST_USE bool launch_in_prefix(const char *prefix, const Manifest *manifest,
                               const TextList *command, Err *err);
/* `path` as the target's programs write it. */
const char *launch_path(Arena *arena, const Manifest *manifest, const char *path);
/* Sets the prefix's variables in this process, and gives the command that runs a link script as
 * conda does. */
MUST_USE bool launch_script_command(Arena *arena, const char *prefix, const Manifest *manifest,
                                    const char *script, TextList *argv, Err *err);
