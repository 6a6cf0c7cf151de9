/* Private to input: lines for some platforms only, as in "- pywin32  # [win]". conda-lock,
 * constructor and conda-build read these, and micromamba reads "- sel(win): pywin32". */
#pragma once

#include "builder/model/request.h"

/* The platforms that an expression such as "linux and not aarch64" leaves out. Fails with
 * ERR_INPUT. */
MUST_USE bool selector_parse(Str expression, PlatformSet *skipped_on, Err *err);
/* The same for a line's comment. One that has no word of a selector leaves out none. */
MUST_USE bool selector_of_line(Str line, PlatformSet *skipped_on, Err *err);
