/* Private to input: pip's requirements files. All fail with ERR_INPUT. */
#pragma once

#include "builder/input/common/reading.h"

/* The error names the file and the line. */
MUST_USE bool requirements_parse(Reading *reading, Str text, Err *err);
/* One line, with no comment or continuation: options, or a requirement and its hashes. */
MUST_USE bool requirements_parse_line(const Reading *reading, Str line, Err *err);
/* Adds a requirement, an address or a path, which may have a marker, to `reading->requirements`. */
MUST_USE bool requirement_add(const Reading *reading, Str text, const TextList *hashes, Err *err);
/* Whether `text` is an address or a path, with no name before it. */
bool requirement_is_bare_address(Str text);
