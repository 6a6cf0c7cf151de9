/* Plain dotted numbers, as glibc, drivers, CUDA and Python series are written: "2.17", "418.87". */
#pragma once

#include "core/base/str.h"

bool dotted_valid(const char *text);
size_t dotted_parts(const char *text);
/* Zero where the part is missing. */
uint64_t dotted_part(const char *text, size_t index);
/* Missing parts count as zero. */
int dotted_compare(const char *a, const char *b);
/* Whether the parts that both have are equal: "10" agrees with "10.1.243", "10.0" does not. */
bool dotted_agree(const char *a, const char *b);
/* The first two parts. */
const char *dotted_series(Arena *arena, const char *text);
/* The later of two; NULL is earliest. */
const char *dotted_later(const char *a, const char *b);
/* "470" may be any release of that branch, so it is not older than "470.57". NULL is not older, and
 * nothing is older than NULL. */
bool dotted_is_older(const char *text, const char *than);
/* Whether it is a later release of the same major version. */
bool dotted_is_update(const char *text, const char *of);
/* Moves the digits and dots at its start out of `*rest`. Gives them without a full stop at the end,
 * or NULL if they are no dotted number. */
const char *dotted_take(Arena *arena, Str *rest);
