#include "builder/assemble/describe.h"

#include "builder/assemble/update.h"
#include "builder/verdict/cuda_need.h"
#include "core/base/dotted.h"

static void list_carried(Arena *arena, const LockedPackages *packages, Manifest *manifest) {
    for (size_t i = 0; i < packages->len; i++) {
        const LockedPackage *package = &packages->items[i];
        const ExtraFile *extra_file = package->extra_file;
        if (extra_file && (extra_file->driver || extra_file->use == USE_CARRY))
            VEC_PUSH(arena, &manifest->carried,
                     (Carried){.member = package_member(arena, package),
                               .driver = extra_file->driver,
                               .in_toolkit = extra_file->driver && extra_file->role == ROLE_TOOLKIT,
                               .installed = extra_file->use != USE_CARRY});
    }
}

Manifest manifest_of_lock(Arena *arena, const Lock *lock) {
    Manifest manifest = {.name = lock->name,
                         .created_by = "gapcrate " GAPCRATE_VERSION,
                         .serial = lock->serial,
                         .target = lock->target,
                         .stack = lock->stack,
                         .notes = lock->notes,
                         .packages_blake2b = lock_packages_hash(lock)};
    for (size_t i = 0; i < lock->packages.len; i++)
        manifest.needs.glibc = dotted_later(manifest.needs.glibc, lock->packages.items[i].glibc);
    manifest.needs.python = lock_is_wheels_only(lock) ? lock->stack.python : NULL;
    list_add_all(arena, &manifest.features, &lock->features);
    list_add_all(arena, &manifest.warnings, &lock->warnings);
    list_carried(arena, &lock->packages, &manifest);
    return manifest;
}

/* The user's outrank those of packages. */
static void add_variables(Arena *arena, const Lock *lock, const TextList *lines,
                          Manifest *manifest) {
    for (size_t i = 0; i < lines->len; i++) {
        Str rest = str_from(lines->items[i]);
        const char *name = str_copy(arena, str_take_until(&rest, "=/"));
        if (env_has(&lock->env, name))
            continue;
        if (str_starts(rest, "/"))
            VEC_PUSH(arena, &manifest->variables, (Variable){.name = name, .folder = rest.ptr + 1});
        else
            env_set(arena, &manifest->env, (EnvVariable){.name = name, .value = rest.ptr + 1});
    }
}

/* A package's variable has one value, that of the last package. */
static void drop_repeated_variables(Manifest *manifest) {
    size_t kept = 0;
    for (size_t i = 0; i < manifest->variables.len; i++) {
        bool is_repeated = env_has(&manifest->env, manifest->variables.items[i].name);
        for (size_t k = i + 1; k < manifest->variables.len; k++)
            is_repeated |=
                text_equal(manifest->variables.items[k].name, manifest->variables.items[i].name);
        if (!is_repeated)
            manifest->variables.items[kept++] = manifest->variables.items[i];
    }
    manifest->variables.len = kept;
}

/* As in conda, every pre-link script runs before any post-link script. */
static void add_scripts(Arena *arena, const Lock *lock, const StoredPlan *stored_plans,
                        const char *kind, Manifest *manifest) {
    for (size_t i = 0; i < lock->packages.len; i++) {
        const LockedPackage *package = &lock->packages.items[i];
        for (size_t k = 0; k < stored_plans[i].scripts.len; k++)
            if (str_has(str_from(stored_plans[i].scripts.items[k]), kind))
                VEC_PUSH(arena, &manifest->scripts,
                         (LinkScript){.path = stored_plans[i].scripts.items[k],
                                      .folder = str_from(package->into).ptr,
                                      .name = package->name,
                                      .version = package->version,
                                      .build_number =
                                          (uint64_t)MAX(json_integer_value(json_object_get(
                                                            package->record, "build_number")),
                                                        0)});
    }
}

/* The one that is named after the project, or else its only public one. NULL if that is not clear.
 */
static const char *main_module(Arena *arena, const char *project, const TextList *modules) {
    const char *name = str_replace(arena, str_from(project), "-", "_");
    TextList public = {0};
    for (size_t i = 0; i < modules->len; i++) {
        if (str_is_any_case(str_from(modules->items[i]), name))
            return modules->items[i];
        if (!patterns_match(&LIST_OF("_*", "test*", "doc*", "example*", "setup", "benchmark*",
                                     "scripts", "tools", "pylab"),
                            modules->items[i]))
            list_add(arena, &public, modules->items[i]);
    }
    for (size_t i = 0; i < public.len; i++)
        if (public.len == 1 || str_has(str_from(name), str_lower(arena, str_from(public.items[i]))))
            return public.items[i];
    return NULL;
}

void manifest_add_packages(Arena *arena, const Lock *lock, const StoredPlan *stored_plans,
                           Manifest *manifest) {
    for (size_t i = 0; i < lock->packages.len; i++) {
        const LockedPackage *package = &lock->packages.items[i];
        const StoredPlan *stored = &stored_plans[i];
        const char *module = lock_requests(lock, package->name)
                                 ? main_module(arena, package->name, &stored->modules)
                                 : NULL;
        for (size_t k = 0; k < stored->notices.len; k++)
            list_add_once(arena, &manifest->notices, stored->notices.items[k]);
        for (size_t k = 0; k < stored->warnings.len; k++)
            list_add(arena, &manifest->warnings,
                     msg_format(arena, "%s: %s", stored->owner, stored->warnings.items[k]));
        if (module && !package->into && !text_equal(package->name, "python"))
            list_add_once(arena, &manifest->imports, module);
        add_variables(arena, lock, &stored->variables, manifest);
    }
    for (const EnvVariable *variable = lock->env.items; variable != VEC_END(&lock->env);
         variable++) {
        const char *folder = env_prefix_folder(variable->value);
        if (folder && env_folder_valid(folder))
            VEC_PUSH(arena, &manifest->variables,
                     (Variable){.name = variable->name, .folder = folder});
        else
            env_set(arena, &manifest->env, *variable);
    }
    drop_repeated_variables(manifest);
    add_scripts(arena, lock, stored_plans, "-pre-link.", manifest);
    add_scripts(arena, lock, stored_plans, "-post-link.", manifest);
    if (manifest->env.len > 0)
        list_add_once(arena, &manifest->features, FEATURE_ENV);
    if (manifest->scripts.len > 0)
        list_add(arena, &manifest->features, FEATURE_SCRIPTS);
}
