/* Writes a bundle. The bytes depend only on the arguments, not on threads or time. */
#pragma once

#include "core/bundle/keys.h"
#include "core/model/manifest.h"
#include "core/os/console.h"
#include "core/os/file.h"

typedef struct {
    const char *path;
    bool executable;
    bool compress;    /* false for files that are compressed already */
    int level;        /* if set, it is compressed at that level, in the largest frames */
    const char *file; /* if set, the content is this file, which is opened only while needed */
    Source content;   /* with `file`, only its size counts */
} NewMember;

typedef VEC(NewMember) NewMembers;

/* Fills in the manifest's frames and members, signs it, and writes everything to `out`.
 * `scratch_folder` holds the compressed frames meanwhile. */
MUST_USE bool bundle_write(Arena *arena, Manifest *manifest, const NewMembers *members,
                           const SecretKey *key, const char *scratch_folder, RandomWriter out,
                           Console *console, Err *err);
