/* Text inside HTML. */
#pragma once

#include "core/base/str.h"

/* For text and for quoted attributes alike. A control character becomes a space. */
const char *html_escape(Arena *arena, const char *text);
