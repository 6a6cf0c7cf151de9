/* Finds passwords and tokens in recipes, settings and shell scripts. */
#pragma once

#include "core/base/str.h"

/* `name` is the file's, in lower case. False for any other kind of file. An example's values are
 * made up, so only its addresses count. */
bool settings_hold_login(const char *name, Str text, bool is_example);
