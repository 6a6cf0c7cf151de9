/* The files of recipes/catalog/, which are compiled into the program, and newer ones that replace
 * them. Each names itself in its "section" field. */
#pragma once

#include "core/model/json.h"

/* `newer` is an object of sections by name, or NULL. `*out` lasts as long as it and `arena`. */
MUST_USE bool section_load(Arena *arena, const json_t *newer, const char *name, const json_t **out,
                           Err *err);
/* Adds a file's text to `newer`. Fails with ERR_INPUT. */
MUST_USE bool section_replace(Arena *arena, json_t *newer, Str text, Err *err);
/* Ends the reading of a section. Fails with ERR_INPUT, naming it and the field at fault. */
MUST_USE bool section_check(const Fields *fields, const char *name, Err *err);
/* The same for a fault that `err` holds already. Always false. */
bool section_fail(const char *name, Err *err);
/* The "names" of each object in a list, where each has a "source" of its own. */
TextList section_groups(Fields *fields, const json_t *object, const char *key);
