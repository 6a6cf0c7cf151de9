/* How a conda spec matches a field's text (CEP 29): exactly, with "*", or as a regular expression
 * between "^" and "$". Letter case does not matter. */
#pragma once

#include "core/base/str.h"

typedef struct Regex Regex;

/* `*out` is NULL unless `pattern` is a regular expression. Returns why it is unusable, or NULL. */
const char *text_match_compile(Arena *arena, const char *pattern, const Regex **out);
/* `pattern` is in lower case, unless it gave `regex`. */
bool text_matches(const char *pattern, const Regex *regex, const char *text);
