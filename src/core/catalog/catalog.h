/* The facts in recipes/catalog/, which are compiled into the program. */
#pragma once

#include "core/base/glob.h"
#include "core/catalog/family.h"
#include "core/model/platform.h"

typedef struct {
    const char *series;
    TextList conda;           /* the packages that make up its runtime */
    TextList wheels;          /* or the requirements that do; empty if NVIDIA made no wheels */
    const char *driver;       /* the first that reports this CUDA, on the catalog's platform */
    const char *driver_floor; /* the oldest that runs it */
    const char *oldest_card;
    TextList libraries;        /* each after those it needs */
    const char *ptxas_project; /* a wheel with the assembler that XLA runs, or NULL */
    TextList ptxas_conda;      /* or conda's packages with it */
} CudaRelease;

typedef struct {
    const char *first; /* the cuDNN from which it holds */
    const char *oldest_card;
} CudnnLimit;

/* What a cuDNN opens beyond CUDA. conda's own package of it depends on these. */
typedef struct {
    const char *major;
    TextList conda;
} CudnnNeeds;

typedef struct {
    const char *cuda, *reason;
    TextList cards;
} CudaFault;

/* The first toolkit that compiles for a generation of cards. */
typedef struct {
    const char *card, *cuda;
} FirstCuda;

/* A row of packages.json: what is known of some releases of a project before they are downloaded.
 */
typedef struct {
    const char *project;
    const char *family; /* shared by the projects that differ only in their CUDA; may be NULL */
    const char *first;  /* the release from which the row holds; may be NULL */
    const char *cuda, *cudnn; /* a major version or a series; each may be NULL */
    const char *gpu_glibc;    /* its wheels for an older one have no GPU code; may be NULL */
    bool has_cuda_inside;     /* so it needs only the driver */
    TextList system_libraries;
} KnownPackage;

/* Releases are oldest first. */
typedef struct {
    const Platform *platform;
    VEC(CudaRelease) cuda;
    VEC(CudnnLimit) cudnn;
    VEC(CudnnNeeds) cudnn_needs;
    VEC(CudaFault) faults;
    VEC(FirstCuda) first_cuda;
    VEC(KnownPackage) packages;
    TextList nvidia_packages; /* patterns */
    Family families[FAMILY_COUNT];
    TextList cuda_modules, common_projects;
    const char *preferred_python;
    TextList pythons; /* to try for pins, in order; the preferred one is first */
    TextList foreign_packages,
        foreign_projects;       /* conda's and pip's that only other systems need */
    TextList anaconda_packages; /* those that only Anaconda's own builds need */
} Catalog;

/* The facts for one platform. `*out` lives in `arena`. */
MUST_USE bool catalog_load(Arena *arena, const json_t *newer, const char *platform, Catalog *out,
                           Err *err);
/* The newest release that agrees with `version`, or NULL. */
const CudaRelease *catalog_cuda(const Catalog *catalog, const char *version);
/* The newest CUDA series that a driver supports in full; "0" if it is older than all. */
const char *catalog_cuda_of_driver(const Catalog *catalog, const char *driver);
/* The oldest CUDA series that compiles for a card's generation, or NULL. */
const char *catalog_cuda_of_card(const Catalog *catalog, const char *capability);
/* The row for that release, or NULL. */
const KnownPackage *catalog_package(const Catalog *catalog, const char *project,
                                    const char *version);
/* "libcudnn.so.9" or "cudnn64_9.dll". */
const char *catalog_cudnn_library(Arena *arena, const Catalog *catalog, const char *cudnn);
/* Adds to a build's needs those of the CUDA and the cuDNN that it loads; either may be NULL. */
GpuNeeds catalog_gpu_needs(const Catalog *catalog, GpuNeeds needs, const char *cuda,
                           const char *cudnn);
/* The newest of `pythons`, which are oldest first, that is not past the preferred one. */
const char *catalog_python_among(const Catalog *catalog, const TextList *pythons);
/* Whether a conda package is one that nobody lists by hand, such as vs2015_runtime or
 * _libgcc_mutex. */
bool catalog_marks_export(const Catalog *catalog, const char *name);
/* Whether that release's wheel on the main index has no CUDA. `version` may be NULL. */
bool catalog_pytorch_is_for_cpu(const Catalog *catalog, const char *version);
