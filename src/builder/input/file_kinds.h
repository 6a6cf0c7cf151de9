/* Private to input: tells a file's kind by its name and content, and has it read. */
#pragma once

#include "builder/input/common/reading.h"

/* Adds any file but a lock to the request. Fails with ERR_INPUT. */
MUST_USE bool file_parse(Reading *reading, Str text, Err *err);
/* The same for the file that `from` names. */
MUST_USE bool file_include(const Reading *from, const char *path, Err *err);
