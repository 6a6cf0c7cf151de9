/* Input that is read once, from start to end, and so may be a pipe of any length. */
#pragma once

#include "core/base/source.h"

/* A NULL path is standard input. Fails with ERR_INPUT if it cannot be read. */
MUST_USE bool os_copy_input(const char *path, Sink sink, Err *err);
/* Whether standard input is a pipe or a file. */
bool os_input_is_redirected(void);
