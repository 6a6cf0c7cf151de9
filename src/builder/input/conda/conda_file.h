/* Private to input: conda's own files. All fail with ERR_INPUT, naming the file and the line. */
#pragma once

#include "builder/input/common/reading.h"

/* environment.yml, as people write it and as `conda env export` does. */
MUST_USE bool conda_environment_read(const Document *file, Err *err);
/* Whether `text` is from `conda list --export` or `conda list --explicit`. */
bool conda_list_recognise(Str text);
MUST_USE bool conda_list_parse(Reading *reading, Str text, Err *err);
