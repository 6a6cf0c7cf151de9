#include "builder/linkcheck/inspection.h"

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
    /* A toolkit that the framework does not load is an environment of its own. */
    if (inspection.linkage.extra_cuda) {
        inspection.linkage = *inspection.linkage.extra_cuda;
        check_imports(&inspection);
    }
    return true;
}
