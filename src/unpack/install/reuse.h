/* An update takes the files of the members that it lacks from the prefix that it replaces. */
#pragma once

#include "unpack/install/context.h"
#include "unpack/install/pip_changes.h"

/* Clones or copies the file, so that an edit never reaches the previous tree. With no stage, it
 * only checks it. Fails with ERR_INTEGRITY if it is not as it was installed. */
MUST_USE bool reuse_file(const InstallContext *install, const PlanEntry *file, Err *err);
/* Checks every such file of `plan`. */
MUST_USE bool reuse_check(const InstallContext *install, Source plan, Err *err);
/* Finds the packages of `plan` whose files pip has taken away from the prefix. */
MUST_USE bool reuse_find_pip_changes(Arena *arena, const InstallContext *install, Source plan,
                                     const Inventory *inventory, LeftToPip *out, Err *err);
/* Removes from a filled stage what is left to pip. It was written so that the receipt has its
 * hashes, which a later repair needs. */
MUST_USE bool reuse_drop_left_out(const InstallContext *install, Source plan, Err *err);
bool reuse_fail(const char *prefix, const char *path, Err *err);
