/* Runs a command inside an installed environment. */
#pragma once

#include "unpack/install/receipt.h"

/* Becomes `command`, with the variables that activation sets. Returns only on failure. */
MUST_USE bool launch_in_prefix(const char *prefix, const Manifest *manifest,
                               const TextList *command, Err *err);
