/* Private to input: pip's requirements files. All fail with ERR_INPUT. */
#pragma once

#include "builder/input/common/reading.h"

/* The error names the file and the line. */
MUST_USE bool requirements_parse(Reading *reading, Str text, Err *err);
/* One line, with no comment or continuation: options, or a requirement and its hashes. */
MUST_USE bool requirements_parse_line(const Reading *reading, Str line, Err *err);
/* Does what that option of such a file does. `value` is NULL for a switch. */
MUST_USE bool requirements_take_option(const Reading *reading, const char *name, const char *value,
                                       Err *err);
/* Adds a requirement, an address or a path, which may have a marker, to `reading->requirements`. */
MUST_USE bool requirement_add(const Reading *reading, Str text, const TextList *hashes, Err *err);
/* Puts an http, file or git address into its usual form. Fails with ERR_INPUT for any other. */
MUST_USE bool requirement_check_address(Arena *arena, const char **address, Err *err);
/* The path that a file: address names; any other text as it is. */
const char *requirement_local_path(Arena *arena, const char *address);
/* Whether `text` is an address or a path, with no name before it. */
bool requirement_is_bare_address(Str text);
