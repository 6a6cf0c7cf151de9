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

/* Releases are oldest first. */
typedef struct {
    const Platform *platform;
    VEC(CudaRelease) cuda;
    VEC(CudnnLimit) cudnn;
    VEC(CudnnNeeds) cudnn_needs;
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
/* Adds to a build's needs those of the CUDA and the cuDNN that it loads; either may be NULL. */
GpuNeeds catalog_gpu_needs(const Catalog *catalog, GpuNeeds needs, const char *cuda,
                           const char *cudnn);
/* The newest of `pythons`, which are oldest first, that is not past the preferred one. */
const char *catalog_python_among(const Catalog *catalog, const TextList *pythons);
/* Whether a conda package is one that nobody lists by hand, such as vs2015_runtime or
 * _libgcc_mutex. */
bool catalog_marks_export(const Catalog *catalog, const char *name);
