/* Private to input: the items of `files`. */
#pragma once

#include "builder/config/config_tree.h"
#include "builder/input/common/reading.h"

/* A bare path or URL. */
MUST_USE bool files_read_text(Reading *recipe, const char *text, Err *err);
/* The same, to be carried unopened. */
MUST_USE bool files_read_carried(Reading *recipe, const char *text, Err *err);
MUST_USE bool files_read_map(Reading *recipe, const ConfigNode *map, Err *err);
/* The value of `include` or `exclude`. */
MUST_USE bool files_read_patterns(Reading *recipe, TextList *patterns, const ConfigNode *value,
                                  Err *err);
