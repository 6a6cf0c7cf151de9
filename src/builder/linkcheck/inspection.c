#include "builder/linkcheck/inspection.h"

#include "core/base/dotted.h"

const char *inspection_describe(const Inspection *inspection, const Linked *file) {
    return str_format(inspection->arena, "%s (%s)", file->path,
                      inspection->stored_plans[file->owner].owner);
}

bool inspection_is_on_target(const Inspection *inspection, const char *name) {
    const SystemFacts *facts = inspection->facts;
    const Lock *lock = inspection->lock;
    return patterns_match(&facts->base, name) || patterns_match(&facts->driver, name) ||
           system_library_named(facts, name) ||
           (lock->stack.host_cuda && patterns_match(&facts->cuda, name)) ||
           (patterns_match(&facts->python, name) && lock_is_wheels_only(lock));
}

const Core *inspection_core(const Inspection *inspection, size_t owner) {
    const LockedPackage *package = &inspection->lock->packages.items[owner];
    for (size_t i = 0; !package->into && !package->extra_file && i < inspection->facts->cores.len;
         i++) {
        const Core *core = &inspection->facts->cores.items[i];
        if (patterns_match(&core->packages, package->name) &&
            (!core->since || dotted_compare(package->version, core->since) >= 0))
            return core;
    }
    return NULL;
}

bool inspection_is_wanted(const Inspection *inspection, size_t owner) {
    const Lock *lock = inspection->lock;
    return lock_requests(lock, lock->packages.items[owner].name) ||
           (lock->requested.len > 0 && inspection_core(inspection, owner));
}

static int compare_cxx_versions(const char *a, const char *b) {
    int order =
        dotted_compare(a ? glibc_of_cxx_version(a) : NULL, b ? glibc_of_cxx_version(b) : NULL);
    /* GLIBCXX changes with each compiler, and so says the most. */
    if (order == 0 && a && b)
        order = a[0] != b[0] ? COMPARE(a[0], b[0])
                             : dotted_compare(strchr(a, '_') + 1, strchr(b, '_') + 1);
    return order;
}

void inspection_need_library(const Inspection *inspection, const char *name, const char *version,
                             size_t owner) {
    Needs *needs = &inspection->manifest->needs;
    NeededLibrary library = {
        .name = name, .version = version, .package = inspection->stored_plans[owner].owner};
    for (NeededLibrary *known = needs->libraries.items; known != VEC_END(&needs->libraries);
         known++) {
        if (text_equal(known->name, name)) {
            *known = compare_cxx_versions(version, known->version) > 0 ? library : *known;
            return;
        }
    }
    VEC_PUSH(inspection->arena, &needs->libraries, library);
}
