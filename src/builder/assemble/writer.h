/* Writes a bundle. The bytes depend only on the arguments, not on threads or time. */
#pragma once

#include "builder/context.h"
#include "builder/signing/secret_key.h"
#include "core/model/manifest.h"
#include "core/os/file.h"

typedef struct {
    const char *path;
    bool executable;
    bool compress;    /* false for files that are compressed already */
    int level;        /* if set, it is compressed at that level, in the largest frames */
    bool is_data;     /* of any kind, so a frame is compressed only if a sample of it shrinks */
    Digest sha256;    /* of `file` */
    const char *file; /* if set, the content is this file, which is opened only while needed */
    Source content;   /* with `file`, only its size counts */
} NewMember;

typedef VEC(NewMember) NewMembers;

typedef struct {
    RandomWriter writer;
    const char *folder; /* which must have room for it; may be NULL */
} BundleOutput;

/* Fails with ERR_OTHER unless `folder` has room. */
MUST_USE bool bundle_check_room(const char *folder, uint64_t bytes, const char *what, Err *err);
/* Fills in the manifest's frames and members, signs it, and writes everything to `out`. */
MUST_USE bool bundle_write(Arena *arena, const BuilderContext *context, Manifest *manifest,
                           const NewMembers *members, const SecretKey *key, BundleOutput out,
                           Err *err);
