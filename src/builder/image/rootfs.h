/* A container's files, as a list. Their content lies in a work folder under other names, so that
 * any system can hold it. Paths are relative to the root. */
#pragma once

#include "core/base/map.h"
#include "core/bundle/reader.h"
#include "core/os/dir.h"

#define IMAGE_PREFIX "/opt/gapcrate"
/* It has the unpacker, for `doctor`, `verify` and `run`. */
#define IMAGE_TOOLS "/opt/gapcrate-tools"

typedef struct {
    const char *path;
    OsKind kind; /* OS_MISSING once a later layer has removed it */
    unsigned mode;
    uint64_t size, time;
    const char *target;  /* of a link */
    const char *content; /* a file on this machine; NULL if it was not needed */
    bool is_packaged;    /* its bytes and time are the same wherever its package is installed */
} RootEntry;

typedef VEC(RootEntry *) RootEntries;

/* Set `arena`, and leave the rest zero. */
typedef struct {
    Arena *arena;
    RootEntries entries;
    Map by_path;
} Rootfs;

/* Replaces what has that path. Missing folders above it are added. */
void rootfs_add(Rootfs *rootfs, RootEntry entry);
void rootfs_add_link(Rootfs *rootfs, const char *path, const char *target);
/* `content` is written into `work`. */
MUST_USE bool rootfs_add_file(Rootfs *rootfs, const OsStage *work, RootEntry entry, Source content,
                              Err *err);
/* What is at that very path, or NULL. */
RootEntry *rootfs_at(const Rootfs *rootfs, const char *path);
/* The path that it stands for once all links are followed, whether anything is there or not. */
const char *rootfs_resolve(const Rootfs *rootfs, const char *path);

/* Adds the bundle as it would be installed in the absolute `prefix`. `work` is empty. */
MUST_USE bool rootfs_add_bundle(Rootfs *rootfs, Bundle *bundle, const char *prefix,
                                const OsStage *work, Err *err);
/* The same for a bundle that has really been installed, in `folder`. */
MUST_USE bool rootfs_add_installed(Rootfs *rootfs, Bundle *bundle, const char *prefix,
                                   const char *folder, Err *err);
/* Makes a real tree of it in an empty stage. */
MUST_USE bool rootfs_write(const Rootfs *rootfs, OsStage *stage, Err *err);
