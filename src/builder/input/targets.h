/* The probes of one or more machines, as one target. */
#pragma once

#include "core/model/target.h"

/* Each path is a probe's file, or a folder of them. Fails with ERR_UNFIT if their platforms differ.
 */
MUST_USE bool targets_load(Arena *arena, const TextList *paths, Target *out, Err *err);
/* Adds to an ERR_UNFIT which of several machines have the glibc, driver or CPU that it speaks of.
 * Always false. */
bool targets_name_limits(const Target *target, Err *err);
