#include "builder/resolve/retarget_export.h"
#include "builder/resolve/steps.h"
#include "builder/sources/conda/lock_entry.h"
#include "core/catalog/system.h"

/* Nearly every compiled wheel needs the C++ runtime. For an explicit list that guess is not worth
 * reading the channels. */
static TextList wanted_libraries(const ResolveInputs *inputs, const Lock *lock) {
    TextList names = {0};
    for (const LockedPackage *package = lock->packages.items; package != VEC_END(&lock->packages);
         package++) {
        const KnownPackage *known =
            package->kind == PACKAGE_WHEEL
                ? catalog_package(&inputs->catalog, package->name, package->version)
                : NULL;
        if (known)
            list_add_all(inputs->arena, &names, &known->system_libraries);
        if (package->kind == PACKAGE_WHEEL && !str_ends(str_from(package->file), "-any.whl") &&
            inputs->channels->is_loaded)
            list_add_once(inputs->arena, &names, "libstdc++.so.6");
    }
    size_t kept = 0;
    for (size_t i = 0; i < names.len; i++)
        if (!list_has(&inputs->target.libraries, names.items[i]))
            names.items[kept++] = names.items[i];
    names.len = kept;
    list_add_all(inputs->arena, &names, &inputs->amendments.system_libraries);
    return names;
}

/* The rows whose package the lock lacks. */
static bool is_lacking(const SystemLibrary *row, const Lock *lock) {
    for (size_t i = 0; row && i < row->conda.len; i++)
        if (packages_find(&lock->packages, row->conda.items[i]))
            return false;
    return row != NULL;
}

/* A locked package that the channels no longer have can only be kept from being replaced. */
static bool hold_locked(Arena *arena, Channels *channels, const Lock *lock, CondaProblem *problem,
                        Err *err) {
    for (const LockedPackage *package = lock->packages.items; package != VEC_END(&lock->packages);
         package++) {
        if (package->kind != PACKAGE_CONDA || package->into)
            continue;
        RequestedPackage held = {.text = str_format(arena, "%s ==%s %s", package->name,
                                                    package->version,
                                                    json_get_text(package->record, "build")),
                                 .origin = N_("the lock"),
                                 .from_stack = true};
        bool exists = false;
        if (!export_build_exists(arena, channels, &held, &exists, err))
            return false;
        VEC_PUSH(arena, exists ? &problem->requirements : &problem->constraints, held);
    }
    return true;
}

/* Asks for the first of the row's packages that fits, if one does. */
static bool try_row(Arena *arena, Channels *channels, const SystemLibrary *row,
                    CondaProblem *problem, CondaSolution *solution, TextList *added, Err *err) {
    for (size_t i = 0; i < row->conda.len && !list_has(added, row->conda.items[i]); i++) {
        CondaSolution larger;
        VEC_PUSH(arena, &problem->requirements,
                 (RequestedPackage){.text = row->conda.items[i], .origin = N_("a wheel")});
        if (conda_resolve(arena, channels, problem, &larger, err)) {
            *solution = larger;
            list_add(arena, added, row->conda.items[i]);
            return true;
        }
        problem->requirements.len--;
        if (err->kind != ERR_UNFIT)
            return false;
    }
    return true;
}

/* They go before all others, so that they win no path. */
static bool add_new_records(const ResolveInputs *inputs, const CondaSolution *solution, Lock *lock,
                            Err *err) {
    LockedPackages packages = {0};
    for (size_t i = 0; i < solution->len; i++) {
        const LockedPackage *known = packages_find(&lock->packages, solution->items[i]->name);
        LockedPackage package;
        if (known && known->kind == PACKAGE_CONDA)
            continue;
        if (!conda_lock_entry(inputs->arena, inputs->context, solution->items[i], &package, err))
            return false;
        VEC_PUSH(inputs->arena, &packages, package);
    }
    for (size_t i = 0; i < lock->packages.len; i++)
        VEC_PUSH(inputs->arena, &packages, lock->packages.items[i]);
    lock->packages = packages;
    return true;
}

bool system_libraries_add(const ResolveInputs *inputs, Lock *lock, Err *err) {
    Arena *arena = inputs->arena;
    TextList names = wanted_libraries(inputs, lock), added = {0};
    CondaProblem problem = {.platform = lock->target.platform,
                            .glibc = lock->target.glibc,
                            .cuda = inputs->catalog.cuda.items[inputs->catalog.cuda.len - 1].series,
                            .exclude_newer = inputs->request->policy.exclude_newer,
                            .without_pip = true};
    CondaSolution solution = {0};
    Channels *channels = NULL;
    SystemFacts facts;
    if (names.len == 0 || inputs->request->policy.wheels_only ||
        !inputs->catalog.platform->system->has_glibc)
        return true;
    if (!system_load(arena, inputs->context->newer_catalog, lock->target.platform, &facts, err))
        return false;
    problem_prefer_kept(arena, &inputs->options->kept, NULL, &problem.preferred);
    for (size_t i = 0; i < names.len; i++) {
        const SystemLibrary *row = system_library_named(&facts, names.items[i]);
        if (!is_lacking(row, lock))
            continue;
        if (!channels && !(solve_channels(inputs, &channels, err) &&
                           hold_locked(arena, channels, lock, &problem, err)))
            return false;
        if (!try_row(arena, channels, row, &problem, &solution, &added, err))
            return false;
    }
    list_sort(&added);
    msg_add_listing(arena, &lock->notes,
                    "added conda's %s, because the packages need these system libraries and a "
                    "minimal server lacks them",
                    &added);
    return add_new_records(inputs, &solution, lock, err);
}
