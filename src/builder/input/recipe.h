/* The recipe's keys, which are also options. docs/reference/recipes.md lists them. All fail with
 * ERR_INPUT.
 */
#pragma once

#include "builder/config/config_tree.h"
#include "builder/input/common/reading.h"

/* `root` is a map. The error names the file and the line. */
MUST_USE bool recipe_parse(Reading *reading, const ConfigNode *root, Err *err);
/* Does what the key would, for the option of the same name. */
MUST_USE bool recipe_take_option(Arena *arena, Request *request, const char *key, const char *value,
                                 Err *err);
/* The same for an item of `files`. */
MUST_USE bool recipe_take_file(Arena *arena, Request *request, const char *value, Err *err);
