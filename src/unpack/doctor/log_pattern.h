/* Wildcard patterns for the messages in a log.
 *
 *   *            any text of up to 240 bytes, as little as will do
 *   @            a word: letters, digits and "._-+"
 *   #            a number, which may have dots
 *   {name:...}   captures what the pattern inside it matches
 *
 * Case does not count, and a space stands for any white space. A line may break anywhere, as a
 * terminal breaks it, except in a word or number that ends the pattern. */
#pragma once

#include "core/base/str.h"

#define PATTERN_CAPTURES_MAX 4
/* No match is longer. */
#define PATTERN_REACH (4 * KIB)

typedef struct {
    Str name, text; /* `text` may hold line breaks */
} PatternGroup;

typedef struct {
    PatternGroup captures[PATTERN_CAPTURES_MAX];
    size_t count;
    size_t len;
} PatternMatch;

/* A pattern begins with a letter or a digit, and its captures are closed and not nested. */
bool pattern_valid(const char *pattern);
/* The first letter, in lower case, of all that a valid pattern matches. */
char pattern_initial(const char *pattern);
/* Whether `text` begins with a match of a valid pattern. `*out` borrows from both. */
bool pattern_match(const char *pattern, Str text, PatternMatch *out);
