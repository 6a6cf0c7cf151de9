/* The share of a plan that a user's own file has. */
#pragma once

#include "builder/archive/archive_index.h"
#include "builder/model/package_plan.h"
#include "core/model/lock.h"

/* For a pin that is carried, copied or unpacked. */
MUST_USE bool extra_file_plan(Arena *arena, const LockedPackage *package,
                              const ArchiveRequest *request, PackagePlan *out, Err *err);
/* Adds `placed`, which are items of `listing` with their paths in the prefix. Of two with one path,
 * the later wins. */
void extra_file_plan_items(Arena *arena, const LockedPackage *package, const ArchiveIndex *listing,
                           const ArchiveItems *placed, PackagePlan *out);
/* Installs the pin's file as it is, at `path`. */
MUST_USE bool plan_whole_file(Arena *arena, const LockedPackage *package,
                              const ArchiveRequest *request, const char *path, PackagePlan *out,
                              Err *err);
