/* A lock pins every file by name, size and hash. It holds no index address, no local path and no
 * credential. */
#pragma once

#include "core/model/extra_file.h"
#include "core/model/target.h"

#define LOCK_FORMAT 1
/* Where in the prefix a stack's `extra_cuda` goes, or else NVIDIA's toolkit. */
#define EXTRA_CUDA_FOLDER "cuda"

typedef enum { PACKAGE_CONDA, PACKAGE_WHEEL, PACKAGE_INSTALLER, PACKAGE_FILE } PackageKind;

/* The `source` of a wheel, unless it is an extra index. */
#define SOURCE_MAIN_INDEX "pypi"
#define SOURCE_FIND_LINKS "find-links"
#define SOURCE_DIRECT "direct"
/* That of a file which a mirror of NVIDIA's site would have. Other files are direct. */
#define SOURCE_NVIDIA "nvidia"

/* What a wheel was built from. */
typedef struct {
    const char *file; /* the source archive; NULL for a folder or a repository */
    Digest sha256;    /* of `file` */
    TextList tools;   /* the exact requirements that it was built with */
    bool is_private;  /* its repository needs a login */
} Built;

typedef struct {
    PackageKind kind;
    const char *name, *version, *file; /* a user's file has the version "" */
    uint64_t size;
    Digest sha256;
    const char *source;  /* the channel's or index's name */
    const char *license; /* may be NULL */
    const char *glibc;   /* the oldest that the package runs on; may be NULL */
    const char *subdir;  /* conda's, or one that keeps two files of the same name apart */
    const char *into;    /* a folder of the prefix with an environment of its own, or NULL */
    json_t *record;      /* conda only: its repodata record */
    const char *address; /* the public URL that the user named it by, or NULL */
    const Built *built;  /* NULL unless we built it */
    const ExtraFile *extra_file; /* set for an installer or a file */
    const char *url;             /* where it was just found, or NULL; never written to a lock */
} LockedPackage;

typedef VEC(LockedPackage) LockedPackages;

/* What the environment amounts to. Each version may be NULL. */
typedef struct {
    const char *framework, *python;
    const char *cuda, *cudnn; /* those that the framework loads */
    const char *extra_cuda;   /* a toolkit that was asked for, but that the framework cannot load */
    const char *host_cuda;    /* what the framework loads, where the target must supply it */
    TextList libraries;       /* file names to open before any of `modules` is imported */
    TextList modules;
    GpuNeeds gpu;
} Stack;

typedef struct {
    const char *name;
    uint64_t serial;
    Target target;
    Stack stack;
    TextList notes;
    LockedPackages packages; /* in order of installation: of two that own a path, the later wins */
} Lock;

/* Where the package lies in a bundle. */
const char *package_member(Arena *arena, const LockedPackage *package);
/* The package of that name in the main environment, or NULL. */
const LockedPackage *packages_find(const LockedPackages *packages, const char *name);
/* The bytes to download; a file pinned twice counts once. */
uint64_t packages_size(const LockedPackages *packages);
/* The first pin that has the same file as the one at `index`, which may be that one. */
size_t packages_first_with_file(const LockedPackages *packages, size_t index);

/* The newest driver that the pins carry an installer of its own for, or NULL. */
const char *packages_driver(const LockedPackages *packages);
/* One of `files`, or a wheel that was built from a folder or from a private repository. */
bool package_is_users_own(const LockedPackage *package);
/* Whether NVIDIA's terms cover it. */
bool package_is_nvidias(const LockedPackage *package);

/* "tensorflow-gpu 2.0.4, Python 3.7.12, CUDA 10.0, cuDNN 7.6.5.32"; may be empty. */
const char *stack_summary(Arena *arena, const Stack *stack);
json_t *stack_to_json(const Stack *stack);
Stack stack_from_json(Fields *fields, const json_t *object);

/* Whether `name` can start a file's name on Linux and Windows. */
bool lock_name_valid(const char *name);
/* Whether Python comes from the target. `stack.python` is then the oldest of its series that will
 * do. */
bool lock_is_wheels_only(const Lock *lock);
json_t *lock_to_json(const Lock *lock);
/* `*out` lives in `arena`. Fails with ERR_INPUT, naming the field at fault. */
MUST_USE bool lock_parse(Arena *arena, Str text, Lock *out, Err *err);
