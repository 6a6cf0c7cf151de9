/* Private to input: pylock.toml (PEP 751). */
#pragma once

#include "builder/input/common/reading.h"

/* Fails with ERR_INPUT, naming the file and the line. */
MUST_USE bool pylock_read(const Document *lock, Err *err);
