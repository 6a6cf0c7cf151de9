/* Packages other than the frameworks that need CUDA's libraries. */
#pragma once

#include "builder/model/findings.h"
#include "builder/verdict/machine.h"
#include "core/catalog/catalog.h"

typedef struct {
    const LockedPackage *package;
    const char *cuda;  /* a major version or a series */
    const char *cudnn; /* a major version, or NULL */
    bool has_cuda, has_cudnn;
} CudaNeed;

/* The package with CUDA's runtime of that major version or series, or with any if that is NULL. */
const LockedPackage *packages_cuda_runtime(const LockedPackages *packages, const char *cuda);
/* Whether the user asked for the package, or for one that only stands for it, as conda's faiss-gpu
 * does for libfaiss. */
bool lock_requests(const Lock *lock, const char *name);
/* Likewise, whether its GPU code is not wanted. */
bool lock_is_cpu_only(const Lock *lock, const char *name);
const char *hint_cpu_only(Arena *arena, const char *name);

/* Its remedies bring what is lacking, as wheels or else from conda. */
Finding cuda_need_finding(Arena *arena, const Catalog *catalog, const Machine *machine,
                          const Lock *lock, CudaNeed need);

/* A row that goes by the release is for the main index's wheels. One from elsewhere may have been
 * built for another CUDA, which only its bytes tell. */
bool known_package_describes(const KnownPackage *row, const LockedPackage *package);
