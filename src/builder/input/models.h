/* Private to input: the items of `models`. */
#pragma once

#include "builder/input/common/reading.h"

MUST_USE bool models_read_text(Reading *recipe, const char *text, Err *err);
MUST_USE bool models_read_map(Reading *recipe, const ConfigNode *map, Err *err);
