/* Private to input: pylock.toml (PEP 751), and the dependencies of a pyproject.toml. */
#pragma once

#include "builder/input/common/reading.h"

/* Fails with ERR_INPUT, naming the file and the line. */
MUST_USE bool pylock_parse(Reading *reading, Str text, Err *err);
