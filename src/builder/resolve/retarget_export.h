/* Moves an exported conda environment to a target whose channels may lack its exact packages. */
#pragma once

#include "builder/resolve/environment.h"
#include "core/catalog/catalog.h"

typedef struct {
    Wants exported;
    bool glibc_is_open;
    bool strict;
} Export;

/* Adds the exported packages to `problem`: as they are if that can be, or else as near as the
 * channels allow. It may raise the problem's glibc. Fails with ERR_UNFIT where it would have to
 * guess. */
MUST_USE bool transplant(Arena *arena, const Catalog *catalog, Channels *channels,
                         const Export *export, EnvironmentProblem *problem, TextList *notes,
                         Err *err);
/* Notes the packages that ended up at another version. */
void transplant_note_changes(Arena *arena, const Wants *exported, const Pins *pins,
                             TextList *notes);
/* Whether the want names a build, and the channels have it. */
MUST_USE bool transplant_finds_build(Arena *arena, Channels *channels, const Want *want, bool *out,
                                     Err *err);
