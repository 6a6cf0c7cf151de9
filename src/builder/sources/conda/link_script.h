/* The unpacker runs no script. Most link scripts only print a notice, and that can be read off. */
#pragma once

#include "core/base/str.h"

/* If `script` does nothing but append fixed text to $PREFIX/.messages.txt, gives that text, which
 * may be empty. Otherwise gives NULL. */
const char *link_script_notice(Arena *arena, Str script);
