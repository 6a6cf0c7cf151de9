/* Text laid out in a terminal's columns, of which a Chinese character takes two. */
#pragma once

#include "core/base/str.h"

size_t text_width(Str text);
bool text_starts_wide(Str text);
bool text_ends_wide(Str text);
/* `text`, and spaces up to `width` columns. */
const char *text_pad(Arena *arena, const char *text, size_t width);
/* Its words as lines of up to `width` columns, or of one longer word. Never an empty list. */
TextList text_wrap(Arena *arena, const char *text, size_t width);
