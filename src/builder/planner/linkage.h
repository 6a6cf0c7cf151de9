/* The compiled files of one environment, and which of them answers to a library's name. */
#pragma once

#include "builder/binary/binary.h"
#include "builder/planner/stored_plan.h"
#include "core/base/map.h"
#include "core/catalog/system.h"

/* A file, or a link that leads to one. */
typedef struct {
    const char *path;
    const char *name;     /* in lower case on Windows */
    size_t owner;         /* the index of its pin */
    const Binary *binary; /* NULL for one of XLA's files that is not compiled */
    bool is_link;
    size_t index; /* its place in `files` */
} Linked;

typedef VEC(const Linked *) LinkedFiles;

typedef struct Linkage {
    const SystemFacts *facts;
    const char *library_folder;
    LinkedFiles files; /* without those for other platforms, and in unsearched folders */
    Map libraries_by_name, files_by_path;
    const Linked *python; /* its program, or NULL */
    /* The main environment's only: that of a toolkit which the framework does not load, or NULL. */
    const struct Linkage *extra_cuda;
} Linkage;

/* Whether the linkage needs to know of this entry of a package's plan. */
bool linkage_wants(const SystemFacts *facts, const PlanEntry *entry);
/* For the pins that go into the folder `into`, which is NULL for the main environment. */
Linkage linkage_make(Arena *arena, const SystemFacts *facts, const LockedPackages *packages,
                     const StoredPlan *stored_plans, const char *into);

/* A name as the platform compares it. */
const char *linkage_name(Arena *arena, const Linkage *linkage, const char *import);
/* The library that `importer`, which may be NULL, would most likely get; NULL if there is none.
 * `name` comes from linkage_name, and may be a pattern. */
const Linked *linkage_find(const Linkage *linkage, const char *name, const Linked *importer);
/* That one, or else one of CUDA's in the extra toolkit. */
const Linked *linkage_find_anywhere(const Linkage *linkage, const char *name,
                                    const Linked *importer);
/* The library that the run paths of `importer`, or Python's, lead to; NULL if they lead to none. */
const Linked *linkage_reach(const Linkage *linkage, const char *name, const Linked *importer);
/* The library of that name in the environment's own folder of libraries, or NULL. */
const Linked *linkage_shared(const Linkage *linkage, const char *name);
/* Whether it is test data or a plug-in, or only a link to another file. */
bool linkage_is_optional(const Linkage *linkage, const Linked *file);
/* The first file whose path matches. */
const Linked *linkage_at(const Linkage *linkage, const char *pattern);
/* The names that `library` opens for itself. Empty for a build in one piece, which has none of them
 * beside it. */
TextList linkage_parts(const Linkage *linkage, const Linked *library);
