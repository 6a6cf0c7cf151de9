/* Patterns for paths within a folder, as .gitignore has them. */
#pragma once

#include "core/base/str.h"

/* "*", "?" and "[a-z]" stay within one name, and "**" spans folders. A pattern with a slash before
 * its end starts from the top; any other is for a name at any depth. One that ends in a slash is
 * for folders only. */
bool glob_matches(const char *pattern, const char *path, bool is_folder);
bool glob_starts_from_top(const char *pattern);
/* For a pattern that starts from the top: whether it could match something inside `folder`. */
bool glob_reaches_into(const char *pattern, const char *folder);
