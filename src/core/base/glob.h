/* Patterns with wildcards. */
#pragma once

#include "core/base/str.h"

/* As conda and the catalog have them: "*" stands for any text, and nothing else is special. */
bool pattern_matches(Str pattern, Str text);
bool patterns_match(const TextList *patterns, const char *text);

/* For paths within a folder, as .gitignore has them. "*", "?" and "[a-z]" stay within one name, and
 * "**" spans folders. A pattern with a slash before its end starts from the top; any other is for a
 * name at any depth. One that ends in a slash is for folders only. */
bool glob_matches(const char *pattern, const char *path, bool is_folder);
bool glob_starts_from_top(const char *pattern);
/* For a pattern that starts from the top: whether it could match something inside `folder`. */
bool glob_reaches_into(const char *pattern, const char *folder);
