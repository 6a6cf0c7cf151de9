#include "builder/planner/generated.h"

#include "builder/sources/conda/package.h"
#include "core/base/path.h"
#include "core/base/windows_text.h"

extern const Str embedded_activate_sh, embedded_activate_csh, embedded_activate_fish;
extern const Str embedded_activate_bat, embedded_deactivate_bat, embedded_Activate_ps1;

/* In a script, @PREFIX@ becomes the quoted prefix. The lines between
 * "#@ each" and "#@ end" are repeated for each variable, with VARIABLE and @FOLDER@ filled in,
 * and those after "#@ path" for each further folder of PATH. @TAIL@ is what that folder adds to
 * the prefix on Windows. */
static void add_script_text(Arena *arena, Template *script, Str text, const Variable *variable,
                            bool is_for_windows) {
    if (variable) {
        const char *tail = variable->folder[0] ? str_format(arena, "/%s", variable->folder) : "";
        text = str_from(str_replace(arena, text, "VARIABLE", variable->name));
        text = str_from(str_replace(arena, text, "@TAIL@", windows_path(arena, tail)));
    }
    if (is_for_windows)
        text = str_from(str_replace(arena, text, "\n", "\r\n"));
    for (Str before; text.len > 0;) {
        bool has_hole = str_cut(text, variable ? "@FOLDER@" : "@PREFIX@", &before, &text);
        buf_add(&script->text, before);
        if (has_hole)
            template_hole(arena, script, PART_SHELL_PATH, variable ? variable->folder : "");
    }
}

static PlanEntry activation_script(Arena *arena, const Manifest *manifest, const char *path,
                                   Str text) {
    bool windows = target_system(&manifest->target)->is_windows;
    Template script = {0};
    for (Str before, repeated; text.len > 0;) {
        str_cut(text, "#@ ", &before, &text);
        str_cut(text, "#@ end\n", &repeated, &text);
        add_script_text(arena, &script, before, NULL, windows);
        bool is_path = str_eat(&repeated, "path\n"), is_each = str_eat(&repeated, "each\n");
        for (size_t i = manifest->path.len; is_path && i > 0; i--)
            add_script_text(arena, &script, repeated,
                            &(Variable){"PATH", manifest->path.items[i - 1]}, windows);
        for (size_t i = 0; is_each && i < manifest->variables.len; i++)
            add_script_text(arena, &script, repeated, &manifest->variables.items[i], windows);
    }
    return template_finish(arena, &script, path, false);
}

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

PackagePlan generated_plan(Arena *arena, const Lock *lock, const Layout *layout,
                           Manifest *manifest) {
    const struct {
        const char *path;
        Str text;
    } scripts[] = {{"bin/activate", embedded_activate_sh},
                   {"bin/activate.csh", embedded_activate_csh},
                   {"bin/activate.fish", embedded_activate_fish}},
      windows_scripts[COUNT(scripts)] = {{"Scripts/activate.bat", embedded_activate_bat},
                                         {"Scripts/deactivate.bat", embedded_deactivate_bat},
                                         {"Scripts/Activate.ps1", embedded_Activate_ps1}},
      *own = layout->platform->system->is_windows ? windows_scripts : scripts;
    PackagePlan plan = {0};
    if (layout->platform->system->is_windows && manifest->needs.python)
        list_add(arena, &manifest->path, layout->scripts);
    else if (layout->platform->system->is_windows) /* as conda has them */
        list_add_all(arena, &manifest->path,
                     &LIST_OF("", "Library/mingw-w64/bin", "Library/usr/bin", "Library/bin",
                              "Scripts", "bin"));
    if (manifest->needs.python)
        add_venv_parts(arena, layout, manifest, &plan);
    else
        add_conda_parts(arena, lock, manifest, &plan);
    add_toolkit_variables(arena, &lock->packages, manifest);
    for (size_t i = 0; i < COUNT(scripts); i++)
        VEC_PUSH(arena, &plan.entries,
                 activation_script(arena, manifest, own[i].path, own[i].text));
    return plan;
}
