/* The prefixes that this user has installed, as one small file each. Best effort: a prefix works
 * whether it is listed or not. */
#pragma once

#include "core/base/str.h"

void register_add(const char *prefix);
void register_remove(const char *prefix);
/* Sorted. Some may be gone. */
TextList register_list(Arena *arena);
