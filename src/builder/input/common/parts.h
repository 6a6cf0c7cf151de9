/* Private to input: the extras and groups that are wanted, and the markers that ask about them. */
#pragma once

#include "builder/input/common/reading.h"

/* Takes "[a,b]" off the end of an operand, unless a file has that very name. */
const char *parts_split_extras(Arena *arena, const char *operand, TextList *extras);
/* Adds the normalised names in "a,b". */
void parts_add_names(Arena *arena, Str names, TextList *out);
/* Those of the options and of the file's own operand. Both calls mark them as used. */
TextList parts_take_extras(const Reading *reading);
TextList parts_take_groups(const Reading *reading);
/* Fails with ERR_INPUT, naming the file, unless `offered` has each. `kind` is "extra" or "group".
 */
MUST_USE bool parts_check_offered(const Reading *reading, const char *kind, const TextList *wanted,
                                  const TextList *offered, Err *err);
/* Those of `wanted` that are offered. */
TextList parts_among(Arena *arena, const TextList *wanted, const TextList *offered);
/* The normalised keys of a table, which may be NULL. */
TextList parts_keys(Arena *arena, const ConfigNode *table);
/* The entry of a table whose key normalises to `name`, or NULL. */
const ConfigNode *parts_get(const ConfigNode *table, const char *name);

/* Answers `extra == 'a'`, `'a' in extras` and `'a' in dependency_groups`. NULL stays NULL. */
const char *marker_with_parts(Arena *arena, const char *marker, const TextList *extras,
                              const TextList *groups);
/* NULL stands for a marker that always holds. */
const char *marker_and(Arena *arena, const char *a, const char *b);
const char *marker_or(Arena *arena, const TextList *markers);
/* ">=3.9,<4" as a marker; NULL if it has no clause. */
const char *marker_of_python(Arena *arena, const char *specifier);
/* `text` with its marker, which may be NULL. */
const char *with_marker(Arena *arena, const char *text, const char *marker);
/* Adds a marker that the target must meet, unless it is NULL. */
MUST_USE bool condition_add(const Reading *reading, const ConfigNode *node, const char *marker,
                            Err *err);

#define MARKER_NEVER "os_name == ''"
