/* Finds passwords and tokens in recipes, settings and shell scripts. */
#pragma once

#include "core/base/str.h"

/* Whether an environment variable is a password or a token, by its name or by its value. */
bool variable_is_credential(const char *name, const char *value);
/* `name` is the file's, in lower case. False for any other kind of file. An example's values are
 * made up, so only its addresses count. */
bool settings_hold_login(const char *name, Str text, bool is_example);
