/* The operations on a user's file that serve for NVIDIA's too. PackageOps describes them. */
#pragma once

#include "builder/sources/ops.h"

MUST_USE bool extra_file_locate(Arena *arena, const BuilderContext *context, const void *index,
                                const LockedPackage *package, Download *download, Err *err);
MUST_USE bool extra_file_estimate_memory(const LockedPackage *package, Source file, uint64_t *out,
                                         Err *err);
const char *extra_file_purl(Arena *arena, const LockedPackage *package);
