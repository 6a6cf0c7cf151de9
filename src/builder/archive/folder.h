/* A folder as one tar file, whose bytes do not depend on times, owners or the order on disk. */
#pragma once

#include "core/os/file.h"

/* What installed files get where their source has no time that would be the same everywhere. */
#define FIXED_FILE_TIME 946684800

/* Which paths to take. Zero takes all. */
typedef struct {
    bool (*keeps)(const void *self, const char *path, OsKind kind);
    const void *self;
} PathRule;

bool path_rule_keeps(PathRule rule, const char *path, OsKind kind);

/* A folder that is searched gets no entry of its own, but what it holds may. */
typedef enum { FOLDER_SKIP, FOLDER_SEARCH, FOLDER_TAKE } FolderChoice;

typedef struct {
    bool (*choose)(void *self, const char *path, OsStat stat, FolderChoice *out, Err *err);
    void *self;
} FolderRule;

typedef struct {
    const char *path;
    OsStat stat;
    const char *target; /* of a link */
} FolderEntry;

typedef VEC(FolderEntry) FolderEntries;

/* Sorted, with each folder before what it holds. Fails with ERR_INPUT on what a bundle cannot hold,
 * such as a link that leads outside. */
MUST_USE bool folder_list(Arena *arena, const char *folder, FolderRule rule, FolderEntries *out,
                          Err *err);
MUST_USE bool folder_write_tar(const char *folder, const FolderEntries *entries, Sink out,
                               Err *err);
/* Both of the above. */
MUST_USE bool folder_pack(const char *folder, FolderRule rule, Sink out, Err *err);
