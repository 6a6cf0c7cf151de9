#include "builder/linkcheck/inspection.h"

/* A toolkit that the framework does not load is an environment of its own. */
static void check_other_environments(Inspection inspection) {
    const LockedPackages *packages = &inspection.lock->packages;
    TextList folders = {0};
    for (size_t i = 0; i < packages->len; i++)
        if (packages->items[i].into)
            list_add_once(inspection.arena, &folders, packages->items[i].into);
    for (size_t i = 0; i < folders.len; i++) {
        inspection.linkage = linkage_make(inspection.arena, inspection.facts, packages,
                                          inspection.stored_plans, folders.items[i]);
        check_imports(&inspection);
    }
}

bool link_check(Arena *arena, const LinkCheckOptions *options, Manifest *manifest,
                Findings *findings, Err *err) {
    const Lock *lock = options->lock;
    Target target = lock->target;
    Inspection inspection = {.arena = arena,
                             .lock = lock,
                             .stored_plans = options->stored_plans,
                             .facts = options->facts,
                             .catalog = options->catalog,
                             .gpu_packages = &options->gpu_packages,
                             .linkage = linkage_make(arena, options->facts, &lock->packages,
                                                     options->stored_plans, NULL),
                             .gpu_code = ARENA_NEW(arena, PackageGpuCode, lock->packages.len),
                             .manifest = manifest,
                             .findings = findings};
    target_upgrade_driver(&target, packages_driver(&lock->packages));
    if (!machine_of_target(arena, options->newer_catalog, &target, &inspection.machine, err))
        return false;
    settle_clashes(&inspection);
    if (!check_essentials(&inspection, err))
        return false;
    check_gpu_code(&inspection);
    check_numpy_abi(&inspection);
    check_symbols(&inspection);
    check_system_libraries(&inspection);
    check_imports(&inspection);
    check_other_environments(inspection);
    return true;
}
