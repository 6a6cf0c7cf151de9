/* What can be read off a link script without running it. */
#pragma once

#include "core/base/str.h"

/* If `script` does nothing but print fixed text, or append it to $PREFIX/.messages.txt, gives that
 * text, which may be empty. Otherwise gives NULL. */
const char *link_script_notice(Arena *arena, Str script);
/* The command with which it downloads something, or NULL. */
const char *link_script_downloader(Arena *arena, Str script);
