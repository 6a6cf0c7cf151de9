/* Files that belong together, such as a bundle's volumes, and are replaced all or not at all. */
#pragma once

#include "core/os/file.h"

typedef struct {
    const char *name;    /* a path in their folder that stands for the set */
    VEC(OsTemp *) files; /* in the order in which they are to appear */
    TextList obsolete;   /* paths that go with the old files */
} OsFileSet;

/* Old and new files are never there together. After a failure, the old ones are back. */
MUST_USE bool os_file_set_commit(const OsFileSet *set, Err *err);
/* Brings them back if a commit was cut off. Best effort. */
void os_file_set_recover(const char *name);
