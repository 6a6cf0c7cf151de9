/* Private to linkcheck: what its parts share. */
#pragma once

#include "builder/linkcheck/link_check.h"
#include "builder/verdict/cuda_need.h"

/* What is known of one pin's GPU code. */
typedef struct {
    const Linked *file; /* the one that stands for the package, or NULL */
    bool has_variants;  /* it has a file for each CUDA, and loads one of them */
    bool is_settled;    /* its imports from CUDA have been dealt with */
} PackageGpuCode;

typedef struct {
    Arena *arena;
    const Lock *lock;
    StoredPlan *stored_plans;
    const SystemFacts *facts;
    const Catalog *catalog;
    const TextList *gpu_packages;
    Machine machine;
    Linkage linkage;
    PackageGpuCode *gpu_code; /* by pin */
    Manifest *manifest;
    Findings *findings;
} Inspection;

/* inspection.c */

/* "PATH (NAME VERSION)". */
const char *inspection_describe(const Inspection *inspection, const Linked *file);
/* Whether the bundle may count on the target for that library. */
bool inspection_is_on_target(const Inspection *inspection, const char *name);
/* The catalog's row for Python or a framework; NULL for any other package. */
const Core *inspection_core(const Inspection *inspection, size_t owner);
/* Whether it was asked for, or is a framework. A lock of the first release names nothing that was.
 */
bool inspection_is_wanted(const Inspection *inspection, size_t owner);
/* Has `install` look for the library. Of two versions of the C++ runtime, the later is kept. */
void inspection_need_library(const Inspection *inspection, const char *name, const char *version,
                             size_t owner);

/* These are in files of their names, and run in this order. */

void settle_clashes(Inspection *inspection);
MUST_USE bool check_essentials(const Inspection *inspection, Err *err);
void check_gpu_code(const Inspection *inspection);
void check_numpy_abi(const Inspection *inspection);
void check_symbols(const Inspection *inspection);
void check_system_libraries(const Inspection *inspection);
void check_imports(const Inspection *inspection);
