/* Private to project: whether a flat list of locked packages has all that a project asks for. */
#pragma once

#include "builder/input/project/tools.h"

/* A copy of `manifest` whose packages go into a request of their own, and no further. */
Document document_on_trial(const Document *manifest);
/* The lock's packages are in its own request. `provided` are the Python projects that its conda
 * packages hold under other names. Fails with ERR_INPUT. */
MUST_USE bool lock_check_covers(const Document *lock, const Document *trial, PlatformSet locked_for,
                                const TextList *provided, const char *command, Err *err);
PlatformSet platforms_named(const TextList *names);
