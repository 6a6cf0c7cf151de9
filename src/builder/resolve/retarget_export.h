/* Moves an exported conda environment to a target whose channels may lack its exact packages. */
#pragma once

#include "builder/resolve/environment.h"
#include "core/catalog/catalog.h"

typedef struct {
    RequestedPackages exported;
    bool glibc_is_open;
    bool strict;
    bool is_locked; /* by another tool, so nothing may change */
} Export;

/* Adds the exported packages to `problem`: as they are if that can be, or else as near as the
 * channels allow. It may raise the problem's glibc. Fails with ERR_UNFIT where it would have to
 * guess. */
MUST_USE bool retarget_export(Arena *arena, const Catalog *catalog, Channels *channels,
                              const Export *export, EnvironmentProblem *problem, TextList *notes,
                              Err *err);
/* Notes the packages that ended up at another version. */
void export_note_changes(Arena *arena, const RequestedPackages *exported,
                         const LockedPackages *packages, TextList *notes);
/* Whether the requirement names a build, and the channels have it. */
MUST_USE bool export_build_exists(Arena *arena, Channels *channels,
                                  const RequestedPackage *requested, bool *out, Err *err);
