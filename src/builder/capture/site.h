/* Private to capture: the Python projects in one site-packages. */
#pragma once

#include "builder/capture/capture.h"

/* Leaves out those whose .dist-info or .egg-info is a key of `condas`. */
MUST_USE bool site_read(Arena *arena, const char *folder, const Map *condas, Capture *capture,
                        Err *err);
