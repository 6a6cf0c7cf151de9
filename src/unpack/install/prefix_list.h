/* The prefixes that this user has installed, and those that anyone has shared, as one small file
 * each. Best effort: a prefix works whether it is listed or not. */
#pragma once

#include "core/base/str.h"

void prefix_list_add(const char *prefix, bool is_shared);
void prefix_list_remove(const char *prefix);
/* Sorted. Some may be gone. */
TextList prefix_list_read(Arena *arena);
/* Whether this user has installed it. */
bool prefix_list_is_own(const char *prefix);
