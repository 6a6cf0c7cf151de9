/* What the builder does with each kind of content. Each folder here fills in one PackageOps. */
#pragma once

#include "builder/archive/archive_index.h"
#include "builder/context.h"
#include "builder/model/package_plan.h"
#include "core/model/lock.h"

/* For decoders and the plans being made. With the rest of the program, it stays under 300 MiB. */
#define PLANNING_MEMORY (224 * MIB)
/* What planning takes for each file, as measured on a package of 40,000. */
#define PLANNING_MEMORY_PER_FILE (4 * KIB)

typedef struct {
    const LockedPackage *package;
    const Layout *layout;
    ArchiveRequest archive; /* the package's file */
} PlanRequest;

typedef struct {
    /* Offers the cache a copy that another program keeps. May be NULL. Runs on several threads. */
    void (*borrow)(const Cache *cache, const LockedPackage *package);
    /* Makes what `locate` needs, and adds it to the `index` that all packages of the kind share,
     * which starts as NULL. It may be NULL, and is called for each package that has no `url`. */
    bool (*open_index)(Arena *arena, const BuilderContext *context, const LockedPackage *package,
                       void **index, Err *err);
    /* Tells `download` where the file is. Runs on several threads. */
    bool (*locate)(Arena *arena, const BuilderContext *context, const void *index,
                   const LockedPackage *package, Download *download, Err *err);
    /* How long a stored byte takes to decode: 1 for zstd, 2 for deflate and 8 for bzip2. */
    unsigned (*decoding_cost)(const LockedPackage *package);
    /* What `plan` will take of PLANNING_MEMORY. */
    bool (*estimate_memory)(const LockedPackage *package, Source file, uint64_t *out, Err *err);
    /* `*out` lives in `arena`. */
    bool (*plan)(Arena *arena, const PlanRequest *request, PackagePlan *out, Err *err);
    /* Its package URL. The purl specification wants the qualifiers in order. */
    const char *(*purl)(Arena *arena, const LockedPackage *package);
    const char *sbom_type; /* CycloneDX's */
} PackageOps;

extern const PackageOps conda_ops, wheel_ops, installer_ops, file_ops, model_ops;

const PackageOps *package_ops(const LockedPackage *package);

/* For the kinds' own use. */
unsigned deflate_cost(const LockedPackage *package);
const char *purl_escaped(Arena *arena, const char *text);
