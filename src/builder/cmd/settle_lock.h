/* The part of `build` that downloads and judges the packages, and chooses again where that helps.
 */
#pragma once

#include "builder/assemble/assemble.h"
#include "builder/cmd/online.h"

/* `options` points to `locked`, whose lock may change unless it was the input. Fails with ERR_UNFIT
 * if a package cannot work on the target. */
MUST_USE bool cli_settle_lock(CommandContext *cli, const Input *input, Locked *locked,
                              BuildOptions *options, Survey **out, Err *err);
