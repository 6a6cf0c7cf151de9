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
    const char *file; /* if set, the content is this file, which is opened only while needed */
    Source content;   /* with `file`, only its size counts */
} NewMember;

typedef VEC(NewMember) NewMembers;

/* Fills in the manifest's frames and members, signs it, and writes everything to `out`. */
MUST_USE bool bundle_write(Arena *arena, const BuilderContext *context, Manifest *manifest,
                           const NewMembers *members, const SecretKey *key, RandomWriter out,
                           Err *err);
