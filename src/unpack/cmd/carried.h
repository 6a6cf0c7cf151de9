/* What `install` says about the files that a bundle only carries. It runs none of them. */
#pragma once

#include "core/bundle/reader.h"
#include "core/cli/command.h"
#include "unpack/install/gpu_check.h"

/* For a machine whose driver is missing or too old: the commands that install the bundle's, if it
 * holds a better one, which the result says. */
bool cli_show_driver_steps(CommandContext *cli, const Bundle *bundle, const DriverState *present);
void cli_show_carried(CommandContext *cli, const Bundle *bundle);
