/* Private to cli: reading a command line, and the help text for it. */
#pragma once

#include "core/cli/command.h"

typedef VEC(const Option *) Options;

/* Its own, and then those of every command. */
Options args_options(Arena *arena, const Command *command);
/* Fills the call's operands and options from `words`, for its command. Fails with ERR_INPUT. */
MUST_USE bool args_parse(const TextList *words, CommandContext *cli, Err *err);
void args_help(Buf *out, const Program *program, const Command *command);
