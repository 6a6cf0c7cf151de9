/* A Python on this machine, for the bundles that bring none. */
#pragma once

#include "core/base/err.h"
#include "core/base/str.h"

typedef struct {
    const char *executable; /* absolute, and never that of a venv */
    const char *version;    /* in full */
} HostPython;

/* Runs `program`, a path or a name in PATH. Fails with ERR_INPUT if it is no Python, and with
 * ERR_UNFIT unless it is an ordinary 64-bit CPython that is `oldest` or later in that series. */
MUST_USE bool host_python(Arena *arena, const char *program, const char *oldest, HostPython *out,
                          Err *err);
