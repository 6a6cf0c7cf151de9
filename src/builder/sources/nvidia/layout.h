/* Turns NVIDIA's installers and archives into one toolkit tree. docs/reference/nvidia.md has the
 * layouts. */
#pragma once

#include "builder/sources/files/plan.h"
#include "builder/sources/nvidia/toolkit_layout.h"

typedef struct {
    ArchiveIndex listing;
    ArchiveItems items; /* with their paths within the toolkit */
    const char *driver; /* the version of the driver beside it, or NULL */
} ToolkitPart;

/* Opens a toolkit, a component or cuDNN, keeping the text of the files that tell its version. Fails
 * with ERR_INPUT, and no hint, unless it has a known layout and is whole. */
MUST_USE bool part_read(Arena *arena, const ToolkitLayout *layout, NvidiaRole role,
                        const char *name, ArchiveRequest request, ToolkitPart *out, Err *err);
/* The first regular file whose path matches, or NULL. */
const ArchiveItem *part_find(const ToolkitPart *part, const char *pattern);
/* A path in the toolkit, without the links that stand for lib and include. */
const char *toolkit_real_path(Arena *arena, const Platform *platform, const char *path);
/* Ends an error that part_read gave. Always false. */
bool fail_unknown_layout(Err *err);

/* For a pin that is laid out. */
MUST_USE bool part_plan(Arena *arena, const ToolkitLayout *layout, const LockedPackage *package,
                        const ArchiveRequest *request, PackagePlan *out, Err *err);
