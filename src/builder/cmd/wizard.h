/* What gapcrate asks when it was started by a double click, or by a file that was dropped on it. */
#pragma once

#include "core/cli/command.h"

/* `words` is empty, or has that file. It becomes the `build` command to run. */
MUST_USE bool wizard_build(CommandContext *cli, TextList *words, Err *err);
