/* What the unpacker does when it is started by a double click, or by dropping a bundle on it. */
#pragma once

#include "core/cli/command.h"

/* Asks what to install and where, and makes `*words` the command that does it. */
MUST_USE bool wizard_install(CommandContext *cli, TextList *words, Err *err);
