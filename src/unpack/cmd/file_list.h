/* `info --files`: what a bundle holds of the user's own. */
#pragma once

#include "core/bundle/reader.h"
#include "core/cli/command.h"

/* Lists the content of each folder, and of each wheel that was built from one. */
MUST_USE bool cli_list_own_files(CommandContext *cli, Bundle *bundle, const Lock *lock, Err *err);
