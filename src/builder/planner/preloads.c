#include "builder/planner/preloads.h"

#include "builder/verdict/cuda_need.h"
#include "core/base/dotted.h"
#include "core/base/path.h"

#include <inttypes.h>

/* Left to itself, a library with a RUNPATH pulls in the host's older copy for the whole process. */
#define CXX_RUNTIME "libstdc++.so.6"

enum { DEPTH_MAX = 64 };

typedef struct {
    Arena *arena;
    const Linkage *linkage;
    TextList names, paths;
} Preloads;

/* Puts a library after those that it imports, since its own run path may not lead to them. */
static void add_preload(Preloads *preloads, const char *name, const Linked *importer, int depth) {
    const Linkage *linkage = preloads->linkage;
    name = linkage_name(preloads->arena, linkage, name);
    const Linked *library = linkage_find_anywhere(linkage, name, importer);
    if (!library || depth > DEPTH_MAX || list_has(&preloads->names, library->name) ||
        patterns_match(&linkage->facts->driver, name) ||
        (patterns_match(&linkage->facts->base, name) &&
         (linkage->facts->platform->system->is_windows ||
          !text_equal(path_parent(preloads->arena, library->path), linkage->library_folder))))
        return;
    list_add(preloads->arena, &preloads->names, library->name);
    for (size_t i = 0; i < library->binary->libraries.len; i++)
        add_preload(preloads, library->binary->libraries.items[i], library, depth + 1);
    list_add(preloads->arena, &preloads->paths, library->path);
    TextList parts = linkage_parts(linkage, library);
    for (size_t i = 0; i < parts.len; i++)
        add_preload(preloads, parts.items[i], library, depth + 1);
}

bool linked_is_of_toolkit(const Lock *lock, const Linked *file) {
    const ExtraFile *extra_file = lock->packages.items[file->owner].extra_file;
    return extra_file && extra_file->use == USE_LAY_OUT && extra_file->to[0];
}

/* No run path leads into NVIDIA's toolkit, so what other packages import from it is opened too. */
static void add_imported_from_toolkit(Preloads *preloads, const Lock *lock) {
    const LinkedFiles *files = &preloads->linkage->files;
    for (size_t i = 0; i < files->len; i++) {
        const Linked *file = files->items[i];
        for (size_t k = 0;
             file->binary && !linked_is_of_toolkit(lock, file) && k < file->binary->libraries.len;
             k++) {
            const char *name =
                linkage_name(preloads->arena, preloads->linkage, file->binary->libraries.items[k]);
            const Linked *library = linkage_find(preloads->linkage, name, file);
            if (library && linked_is_of_toolkit(lock, library))
                add_preload(preloads, name, file, 0);
        }
    }
}

TextList preloads_of_stack(Arena *arena, const Lock *lock, const Linkage *linkage) {
    const Stack *stack = &lock->stack;
    const TextList *companions = &linkage->facts->companions;
    Preloads preloads = {.arena = arena, .linkage = linkage};
    add_preload(&preloads, CXX_RUNTIME, NULL, 0);
    for (size_t i = 0; i < stack->libraries.len; i++)
        add_preload(&preloads, stack->libraries.items[i], NULL, 0);
    /* The profiler's library. Before CUDA 12 its name has the minor version too. */
    add_preload(&preloads,
                str_format(arena, "libcupti.so.%" PRIu64 "*", dotted_part(stack->cuda, 0)), NULL,
                0);
    for (size_t i = 0; i < companions->len; i++) {
        const Linked *library = linkage_find(linkage, companions->items[i], NULL);
        if (library && lock->packages.items[library->owner].extra_file)
            add_preload(&preloads, library->name, NULL, 0);
    }
    add_imported_from_toolkit(&preloads, lock);
    return preloads.paths;
}

/* A package that imports another's library imports that package first, unless it is no more than
 * libraries. */
static bool is_opened_by_nobody(const Lock *lock, const Catalog *catalog, const Linkage *linkage,
                                const Linked *library) {
    const LockedPackage *package = &lock->packages.items[library->owner];
    return package->extra_file || patterns_match(&catalog->nvidia_packages, package->name) ||
           patterns_match(&linkage->facts->cuda, library->name) ||
           !str_has(str_from(library->path), "/site-packages/");
}

/* These ask for CUDA's libraries by name while they run. */
static void add_opened_by_name(Preloads *preloads, const Lock *lock, const Catalog *catalog,
                               const LockedPackage *package) {
    Arena *arena = preloads->arena;
    const KnownPackage *known = catalog_package(catalog, package->name, package->version);
    if (!known || !known->cuda || known->has_cuda_inside)
        return;
    const char *cuda = known_package_describes(known, package) ? known->cuda : lock->stack.cuda;
    const CudaRelease *toolkit = cuda ? catalog_cuda(catalog, cuda) : NULL;
    for (size_t i = 0; toolkit && i < toolkit->libraries.len; i++)
        add_preload(preloads, toolkit->libraries.items[i], NULL, 0);
    uint64_t major = dotted_part(cuda, 0);
    add_preload(preloads, str_format(arena, "libnvrtc-builtins.so.%" PRIu64 "*", major), NULL, 0);
    add_preload(preloads, str_format(arena, "libnvrtc.so.%" PRIu64 "*", major), NULL, 0);
    if (known->cudnn)
        add_preload(preloads, catalog_cudnn_library(arena, catalog, known->cudnn), NULL, 0);
}

TextList preloads_of_package(Arena *arena, const Lock *lock, const Catalog *catalog,
                             const Linkage *linkage, size_t owner) {
    AUTO(arena_free) Arena scratch = {0};
    const LockedPackage *package = &lock->packages.items[owner];
    Preloads preloads = {.arena = arena, .linkage = linkage};
    bool *is_seen = ARENA_NEW(&scratch, bool, linkage->files.len);
    LinkedFiles loaded = {0};
    for (size_t i = 0; i < linkage->files.len; i++) {
        const Linked *file = linkage->files.items[i];
        is_seen[i] = file->owner == owner && !linkage_is_optional(linkage, file);
        if (is_seen[i])
            VEC_PUSH(&scratch, &loaded, file);
    }
    for (size_t i = 0; i < loaded.len; i++) { /* the list grows meanwhile */
        const Linked *file = loaded.items[i];
        for (size_t k = 0; k < file->binary->libraries.len; k++) {
            const char *name = path_name(file->binary->libraries.items[k]);
            const Linked *library = linkage_find(linkage, name, file);
            if (!library) {
                add_preload(&preloads, name, file, 0); /* the extra toolkit may have it */
                continue;
            }
            if (library->owner != file->owner && !linkage_reach(linkage, name, file) &&
                is_opened_by_nobody(lock, catalog, linkage, library))
                add_preload(&preloads, name, file, 0);
            if (!is_seen[library->index])
                VEC_PUSH(&scratch, &loaded, library);
            is_seen[library->index] = true;
        }
    }
    if (package->kind == PACKAGE_WHEEL)
        add_opened_by_name(&preloads, lock, catalog, package);
    return preloads.paths;
}
