#include "builder/planner/generated.h"

#include "builder/planner/activation.h"
#include "builder/planner/models.h"
#include "builder/sources/conda/package.h"
#include "core/base/path.h"

static void add_conda_parts(Arena *arena, const Lock *lock, Manifest *manifest, PackagePlan *plan) {
    TextList environments = {0};
    list_add(arena, &environments, NULL);
    for (size_t i = 0; i < lock->packages.len; i++)
        if (lock->packages.items[i].kind == PACKAGE_CONDA)
            list_add_once(arena, &environments, lock->packages.items[i].into);
    for (size_t i = 0; i < environments.len; i++)
        VEC_PUSH(arena, &plan->entries,
                 conda_history(arena, &lock->packages, environments.items[i]));
    VEC_PUSH(arena, &manifest->variables, (Variable){"CONDA_PREFIX", ""});
    if (list_has(&environments, EXTRA_CUDA_FOLDER))
        VEC_PUSH(arena, &manifest->variables, (Variable){"CUDA_HOME", EXTRA_CUDA_FOLDER});
}

static void add_toolkit_variables(Arena *arena, const LockedPackages *packages,
                                  Manifest *manifest) {
    for (size_t i = 0; i < packages->len; i++) {
        const ExtraFile *extra_file = packages->items[i].extra_file;
        if (!extra_file || extra_file->use != USE_LAY_OUT || extra_file->role == ROLE_CUDNN ||
            !text_equal(extra_file->to, EXTRA_CUDA_FOLDER))
            continue;
        VEC_PUSH(arena, &manifest->variables, (Variable){"CUDA_HOME", EXTRA_CUDA_FOLDER});
        VEC_PUSH(arena, &manifest->variables, (Variable){"CUDA_PATH", EXTRA_CUDA_FOLDER});
        list_add(arena, &manifest->path, EXTRA_CUDA_FOLDER "/bin");
        return;
    }
}

/* The unpacker adds what depends on the target's Python: pyvenv.cfg, and the link that these lead
 * to. */
static void add_venv_parts(Arena *arena, const Layout *layout, Manifest *manifest,
                           PackagePlan *plan) {
    static const char *const names[] = {"python", "python3"};
    for (size_t i = 0; !layout->platform->system->is_windows && i < COUNT(names); i++)
        VEC_PUSH(arena, &plan->entries,
                 (PlanEntry){.op = PLAN_SYMLINK,
                             .path = path_join(arena, layout->scripts, names[i]),
                             .target = path_name(layout->interpreter)});
    VEC_PUSH(arena, &plan->entries,
             (PlanEntry){.op = PLAN_DIRECTORY, .path = layout->site_packages});
    VEC_PUSH(arena, &manifest->variables, (Variable){"VIRTUAL_ENV", ""});
}

/* The user's own come before gapcrate's. */
static void drop_variables_that_are_set(Manifest *manifest) {
    size_t kept = 0;
    for (size_t i = 0; i < manifest->variables.len; i++) {
        const char *name = manifest->variables.items[i].name;
        bool is_set = env_has(&manifest->env, name);
        for (size_t k = 0; k < kept; k++)
            is_set |= text_equal(manifest->variables.items[k].name, name);
        if (!is_set)
            manifest->variables.items[kept++] = manifest->variables.items[i];
    }
    manifest->variables.len = kept;
}

static bool has_conda_packages(const Lock *lock) {
    for (size_t i = 0; i < lock->packages.len; i++)
        if (lock->packages.items[i].kind == PACKAGE_CONDA)
            return true;
    return false;
}

PackagePlan generated_plan(Arena *arena, const Lock *lock, const Layout *layout,
                           Manifest *manifest) {
    PackagePlan plan = {0};
    if (layout->platform->system->is_windows && manifest->needs.python)
        list_add(arena, &manifest->path, layout->scripts);
    else if (layout->platform->system->is_windows) /* as conda has them */
        list_add_all(arena, &manifest->path,
                     &LIST_OF("", "Library/mingw-w64/bin", "Library/usr/bin", "Library/bin",
                              "Scripts", "bin"));
    if (manifest->needs.python)
        add_venv_parts(arena, layout, manifest, &plan);
    else if (lock->models.len == 0 || has_conda_packages(lock))
        add_conda_parts(arena, lock, manifest, &plan);
    models_plan(arena, lock, layout, manifest, &plan);
    add_toolkit_variables(arena, &lock->packages, manifest);
    drop_variables_that_are_set(manifest);
    activation_plan(arena, manifest, &plan);
    return plan;
}
