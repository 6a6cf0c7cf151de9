/* Finds the programs of ours that go into a bundle. */
#pragma once

#include "builder/assemble/assemble.h"
#include "core/cli/command.h"

/* `platform` may be NULL. Fails with ERR_OTHER. */
MUST_USE bool call_target_programs(Call *call, const char *platform, TargetPrograms *out, Err *err);
