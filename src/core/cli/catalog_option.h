/* --catalog, which online and offline commands share. */
#pragma once

#include "core/cli/command.h"

extern const Option catalog_options[];

/* The sections that the option names, for section_load. `*out` is an empty object without it. */
MUST_USE bool cli_newer_catalog(CommandContext *cli, const json_t **out, Err *err);
