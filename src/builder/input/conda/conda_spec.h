/* Private to input: one conda package, as a line of any file names it. These fail with ERR_INPUT.
 */
#pragma once

#include "builder/input/common/reading.h"

/* A match spec, or a package's address. The channel that it names is added for it. */
MUST_USE bool conda_spec_add(const Reading *reading, RequestedPackages *into, Str text, Err *err);
/* A line of an explicit list: an address or a path, and perhaps "#HASH". */
MUST_USE bool conda_explicit_add(const Reading *reading, Str line, Err *err);
/* The same for a package of another tool's lock. Each hash may be NULL. */
MUST_USE bool conda_locked_add(const Reading *reading, const char *address, const char *sha256,
                               const char *md5, Err *err);
/* Puts a channel that a file lists behind those listed before. */
void conda_channel_add(const Reading *reading, const char *channel);
void conda_raise_form(Request *request, CondaForm form);
