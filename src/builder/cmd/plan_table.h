/* `plan --table`: the verdict on every release of the frameworks, for one machine. */
#pragma once

#include "core/cli/command.h"

/* A release that is refused is only a row. Fails with ERR_INPUT for a lock, or unless the operands
 * name at most one framework. */
MUST_USE bool cli_plan_table(CommandContext *cli, Err *err);
