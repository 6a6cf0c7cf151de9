/* The checks of `install` that its options have a say in. */
#pragma once

#include "core/cli/command.h"
#include "unpack/host/python.h"
#include "unpack/install/receipt.h"

/* `*out` stays as it is for a bundle that brings its Python. */
MUST_USE bool cli_check_python(CommandContext *cli, const Manifest *manifest, HostPython *out,
                               Err *err);
/* `linked_bytes` of its files will need no room. */
MUST_USE bool cli_check_machine(CommandContext *cli, const Bundle *bundle, const char *prefix,
                                uint64_t linked_bytes, Err *err);
MUST_USE bool cli_check_libraries(CommandContext *cli, const Manifest *manifest,
                                  const HostPython *python, Err *err);
MUST_USE bool cli_choose_scripts(CommandContext *cli, const Manifest *manifest, bool *runs,
                                 Err *err);
/* Whether the bundle may take the place of what the prefix has. */
MUST_USE bool cli_check_old(CommandContext *cli, const Bundle *bundle, const char *prefix,
                            const Receipt *old, Err *err);
