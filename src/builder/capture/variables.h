/* Private to capture: the variables that activating an environment sets. */
#pragma once

#include "builder/capture/capture.h"

MUST_USE bool variables_read(Arena *arena, const char *folder, Capture *capture, Err *err);
