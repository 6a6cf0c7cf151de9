/* The part of a lock's entry that is about a file which is no package: one of NVIDIA's, or one of
 * the user's own. */
#pragma once

#include "core/model/json.h"

/* What one of NVIDIA's files is. */
typedef enum {
    ROLE_NONE,
    ROLE_TOOLKIT,
    ROLE_COMPONENT,
    ROLE_CUDNN,
    ROLE_DRIVER,
    ROLE_MANIFEST,
    NVIDIA_ROLE_COUNT,
} NvidiaRole;

typedef enum {
    USE_CARRY, /* it stays in the bundle */
    USE_COPY,
    USE_UNPACK,
    USE_LAY_OUT, /* its share of a toolkit is merged into `to` */
} FileUse;

/* What a `files` item leaves out of its folder, and what it takes all the same. */
typedef struct {
    TextList exclude, include;
} FolderPatterns;

typedef struct {
    NvidiaRole role;
    FileUse use;
    const char *to; /* a path in the prefix, or "" for the prefix; NULL if it is carried */
    uint64_t strip; /* the leading folders to drop when unpacking */
    bool executable;
    bool verified;      /* the catalog vouches for its hash */
    const char *cuda;   /* cuDNN: what it is built for; NULL if that is not known */
    const char *driver; /* the version of the driver that it can install, or NULL */
    bool is_part;       /* of the folder whose own pin is the last before it that is no part */
    const FolderPatterns *folder; /* set for a folder that was packed without its secrets */
} ExtraFile;

extern const char *const role_names[NVIDIA_ROLE_COUNT];
/* Its name among a lock's packages. */
const char *role_package(NvidiaRole role);

/* Whether a file may have this name in a bundle. */
bool extra_file_name_valid(const char *name);
/* Accepts "" and paths that stay in the prefix. Fails with ERR_INPUT. */
MUST_USE bool extra_file_check_place(const char *to, Err *err);

/* Adds its fields to a package's. */
void extra_file_to_json(const ExtraFile *extra_file, json_t *package);
const ExtraFile *extra_file_from_json(Fields *fields, const json_t *package);
