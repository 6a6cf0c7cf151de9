/* What a mirror holds, as its mirror.json records it. Every page is made from this. */
#pragma once

#include "core/base/map.h"
#include "core/model/lock.h"

#define MIRROR_INDEX_NAME "mirror.json"
/* A mirror without models keeps the first format, which every release reads. */
enum { MIRROR_FORMAT_PLAIN = 1, MIRROR_FORMAT_WITH_MODELS = 2 };

/* A package, an installer or a file of a model, which any number of bundles may share. */
typedef struct {
    const char *path; /* in the tree */
    PackageKind kind;
    const char *name, *version;
    uint64_t size;
    Digest sha256;
    const char *requires_python; /* wheel; may be NULL */
    Digest metadata_sha256;      /* wheel */
    json_t *record;              /* conda */
} MirrorFile;

typedef struct {
    const char *file, *name, *platform, *stack;
    uint64_t serial, size;
    Digest head_blake2b;
    const char *base; /* the name of what it updates, or NULL */
    TextList signers; /* their public keys */
    TextList paths;   /* of its files */
    HubModels models; /* those that are published */
    bool is_withheld; /* it holds the user's own files, so only its packages are there */
} MirrorBundle;

typedef struct {
    VEC(MirrorBundle) bundles;
    VEC(MirrorFile) files;
} MirrorIndex;

IndexForm mirror_file_form(const MirrorFile *file);
bool mirror_exists(const char *folder);
/* Fails with ERR_INPUT if the folder is no mirror. */
MUST_USE bool mirror_index_load(Arena *arena, const char *folder, MirrorIndex *out, Err *err);
/* Sorts it, and drops the files that no bundle has. */
void mirror_index_tidy(Arena *arena, MirrorIndex *contents);
json_t *mirror_index_to_json(const MirrorIndex *contents);
/* Where a pin goes in the tree; NULL for a user's own file, which stays in its bundle. */
const char *mirror_package_path(Arena *arena, const LockedPackage *package);
const char *mirror_bundle_path(Arena *arena, const MirrorBundle *bundle);
