/* One framework's section of the catalog: its releases, and the GPU builds of each. */
#pragma once

#include "core/model/framework.h"
#include "core/model/target.h"

typedef struct {
    const char *label;       /* PyTorch's local version or JAX's extra; NULL for TensorFlow */
    bool is_default;         /* the one that the main index has for Linux */
    const char *cuda;        /* what it was built for */
    TextList cuda_loadable;  /* the toolkits that will do as well */
    const char *cudnn;       /* the oldest that it accepts, of one major version; may be NULL */
    const char *extra;       /* the one that brings CUDA as wheels, or NULL */
    TextList extra_fails_in; /* the releases in which it needs what the main index lacks */
    bool cuda_by_range;      /* those wheels may be of a later CUDA of the same major version */
    const char *glibc;       /* NULL if the default will do */
    GpuNeeds gpu;            /* all but the driver */
} Build;

typedef enum { PAIR_TORCH, PAIR_TORCHVISION, PAIR_TORCHAUDIO, PAIR_COUNT } PairPart;
extern const char *const pair_projects[PAIR_COUNT];

/* Exact versions that were released together. A companion that is not known is NULL. */
typedef struct {
    const char *versions[PAIR_COUNT];
} Pair;

typedef struct {
    const char *series;
    const char *first; /* the release from which the row holds, if not from the series' start */
    TextList pythons;
    const char *glibc; /* NULL if the default will do */
    bool gpu_on_windows, gpu_on_arm;
    bool has_gpu_wheels; /* for the catalog's platform, on any index */
    VEC(Build) builds;   /* oldest CUDA first */
    VersionCaps caps;
    TextList gpu_projects; /* these two are TensorFlow's */
    const char *cpu_project;
    VEC(Pair) pairs; /* PyTorch's, oldest first */
} Release;

/* A project that can no longer be installed. */
typedef struct {
    const char *project, *reason;
} Withdrawn;

typedef enum { FAMILY_TENSORFLOW, FAMILY_PYTORCH, FAMILY_JAX, FAMILY_COUNT } FamilyId;

typedef struct {
    FamilyId id;
    const char *title;
    const char *word;      /* what asks for its GPU build in a spec */
    VEC(Release) releases; /* oldest first; never empty */
    VEC(Withdrawn) withdrawn;
} Family;

FamilyId family_of(Framework framework);
/* `*out` lives in `arena`. Fails with ERR_INPUT. */
MUST_USE bool family_load(Arena *arena, const json_t *newer, FamilyId id, Family *out, Err *err);
/* Leaves what holds on that platform. */
void family_fit_platform(Family *family, const Platform *platform);
