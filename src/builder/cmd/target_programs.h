/* Finds the programs of ours that go into a bundle. */
#pragma once

#include "builder/assemble/assemble.h"
#include "core/cli/command.h"

/* `platform` may be NULL. Fails with ERR_OTHER. */
MUST_USE bool cli_target_programs(CommandContext *cli, const char *platform, TargetPrograms *out,
                                  Err *err);
