/* Quotes paths for the commands that we tell users to type. */
#pragma once

#include "core/base/str.h"

/* `path` as it must be typed into a shell of that platform, or of this machine. */
const char *shell_word_on(Arena *arena, const char *platform, const char *path);
const char *shell_word(Arena *arena, const char *path);
