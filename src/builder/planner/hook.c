#include "builder/planner/hook.h"

#include "builder/planner/models.h"
#include "builder/planner/preloads.h"
#include "core/base/dotted.h"
#include "core/base/path.h"

extern const Str embedded_env_hook_py, embedded_cuda_hook_py, embedded_dll_folders_py,
    embedded_library_hook_py, embedded_model_hook_py, embedded_bundled_hub_py;

#define HOOK_MODULE "_gapcrate_cuda"
#define ENV_MODULE "_gapcrate_env"
#define FOLDERS_MODULE "_gapcrate_dlls"
#define LIBRARIES_MODULE "_gapcrate_libraries"
#define MODELS_MODULE "_gapcrate_models"
#define HUB_MODULE "_gapcrate_hub"
#define XLA_FOLDER "share/gapcrate/xla"

/* Python's run path leads to lib, where conda would have put them. */
static void link_toolkit_libraries(Arena *arena, const Lock *lock, const Linkage *linkage,
                                   PackagePlan *plan) {
    for (size_t i = 0; i < linkage->files.len; i++) {
        const Linked *file = linkage->files.items[i];
        const char *path = path_join(arena, linkage->library_folder, file->name);
        if (linked_is_of_toolkit(lock, file) && str_has(str_from(file->name), ".so.") &&
            text_equal(file->path,
                       path_join(arena, lock->packages.items[file->owner].extra_file->to, path)) &&
            !patterns_match(&linkage->facts->base, file->name) &&
            !system_library_named(linkage->facts, file->name) && !linkage_at(linkage, path))
            VEC_PUSH(
                arena, &plan->entries,
                (PlanEntry){.op = PLAN_SYMLINK,
                            .path = path,
                            .target = path_relative(arena, linkage->library_folder, file->path)});
    }
}

/* Returns XLA's data folder, or NULL. Windows has no links, so there it is a package's own. */
static const char *add_xla_files(Arena *arena, const Linkage *linkage, PackagePlan *plan) {
    const char *folder = NULL;
    bool has_links = linkage->facts->platform->system->has_links;
    for (size_t i = 0; i < linkage->facts->xla_files.len; i++) {
        const XlaFile *wanted = &linkage->facts->xla_files.items[i];
        const char *path = path_join(arena, XLA_FOLDER, wanted->path);
        for (size_t k = 0; k < wanted->from.len; k++) {
            const Linked *file = linkage_at(linkage, wanted->from.items[k]);
            Str root = str_from(file ? file->path : "");
            if (!file || (!has_links && !str_eat_end(&root, wanted->path)))
                continue;
            folder = has_links ? XLA_FOLDER "/" : str_copy(arena, root);
            if (has_links)
                VEC_PUSH(arena, &plan->entries,
                         (PlanEntry){
                             .op = PLAN_SYMLINK,
                             .path = path,
                             .target = path_relative(arena, path_parent(arena, path), file->path)});
            break;
        }
    }
    return folder;
}

/* The stack's first, then conda's. PyTorch adds its own. */
static TextList find_dll_folders(Arena *arena, const Lock *lock, const Linkage *linkage) {
    static const char *const condas[] = {"Library/mingw-w64/bin", "Library/usr/bin", "Library/bin"};
    TextList folders = {0};
    for (size_t i = 0; i < linkage->files.len; i++) {
        const Linked *file = linkage->files.items[i];
        if (patterns_match(&linkage->facts->cuda, file->name) &&
            !str_has(str_from(file->path), "/torch/"))
            list_add_once(arena, &folders, path_parent(arena, file->path));
    }
    if (!lock_is_wheels_only(lock))
        for (size_t i = 0; i < COUNT(condas); i++)
            list_add_once(arena, &folders, condas[i]);
    return folders;
}

static void add_text(Arena *arena, PackagePlan *plan, const char *folder, const char *name,
                     const char *text) {
    VEC_PUSH(arena, &plan->entries, template_of_text(arena, path_join(arena, folder, name), text));
}

static const char *path_lines(Arena *arena, const char *site, const TextList *paths) {
    AUTO(buf_free) Buf lines = {0};
    for (size_t i = 0; i < paths->len; i++)
        buf_format(&lines, "%s\n", path_relative(arena, site, paths->items[i]));
    return str_copy(arena, buf_str(&lines));
}

/* The lines are as a stored plan has them. */
static const char *env_lines(Arena *arena, const HookInputs *inputs) {
    AUTO(buf_free) Buf lines = {0};
    const Manifest *manifest = inputs->manifest;
    for (size_t i = 0; i < manifest->env.len; i++)
        buf_format(&lines, "%s=%s\n", manifest->env.items[i].name, manifest->env.items[i].value);
    for (size_t i = 0; i < inputs->package_variables; i++)
        buf_format(&lines, "%s/%s\n", manifest->variables.items[i].name,
                   manifest->variables.items[i].folder);
    if (!inputs->layout->platform->system->is_windows)
        buf_add_text(&lines, "PATH/bin\n");
    for (size_t i = 0; i < manifest->path.len; i++)
        buf_format(&lines, "PATH/%s\n", manifest->path.items[i]);
    return str_copy(arena, buf_str(&lines));
}

/* The module, the list that it reads, and the line that has Python import it. */
static void add_module(Arena *arena, PackagePlan *plan, const char *site, const char *name,
                       Str source, const char *listing, const char *call) {
    add_text(arena, plan, site, str_format(arena, "%s.py", name), str_copy(arena, source));
    add_text(arena, plan, site, str_format(arena, "%s.txt", name), listing);
    add_text(arena, plan, site, str_format(arena, "%s.pth", name),
             str_format(arena, "import %s%s\n", name, call));
}

/* A wheel with no module of its own adds to another's folder, as PyQt5-Qt5 does. */
static TextList modules_using(Arena *arena, const StoredPlan *plan) {
    TextList modules = {0};
    list_add_all(arena, &modules, &plan->modules);
    for (size_t i = 0; plan->modules.len == 0 && i < plan->linkables.len; i++) {
        Str site, rest, folder;
        if (str_cut(str_from(plan->linkables.items[i].path), "/site-packages/", &site, &rest) &&
            str_cut(rest, "/", &folder, &rest) && str_all(folder, is_name_char))
            list_add_once(arena, &modules, str_copy(arena, folder));
    }
    return modules;
}

static void add_library_hook(Arena *arena, const HookInputs *inputs, PackagePlan *plan) {
    AUTO(buf_free) Buf lines = {0};
    const LockedPackages *packages = &inputs->lock->packages;
    const char *site = inputs->layout->site_packages;
    TextList watched = {0};
    for (size_t owner = 0; owner < packages->len; owner++) {
        TextList names = modules_using(arena, &inputs->stored_plans[owner]);
        const TextList *modules = &names;
        if (modules->len == 0 || inputs->stored_plans[owner].linkables.len == 0 ||
            patterns_match(&inputs->catalog->nvidia_packages, packages->items[owner].name))
            continue;
        TextList paths =
            preloads_of_package(arena, inputs->lock, inputs->catalog, inputs->linkage, owner);
        for (size_t i = 0; i < paths.len; i++)
            buf_format(&lines, "%s\t%s\n", list_join(arena, modules, " "),
                       path_relative(arena, site, paths.items[i]));
        for (size_t i = 0; paths.len > 0 && i < modules->len; i++)
            list_add_once(arena, &watched, modules->items[i]);
    }
    if (watched.len > 0)
        add_module(arena, plan, site, LIBRARIES_MODULE, embedded_library_hook_py,
                   str_copy(arena, buf_str(&lines)),
                   str_format(arena, "; " LIBRARIES_MODULE ".install(\"%s\".split())",
                              list_join(arena, &watched, " ")));
}

void hook_plan(Arena *arena, const HookInputs *inputs, PackagePlan *plan) {
    const Lock *lock = inputs->lock;
    const Linkage *linkage = inputs->linkage;
    const char *site = inputs->layout->site_packages;
    bool is_windows = inputs->layout->platform->system->is_windows;
    /* The hooks are not written for Python 2. */
    if (!site || dotted_part(lock->stack.python, 0) == 2)
        return;
    TextList folders = is_windows ? find_dll_folders(arena, lock, linkage) : (TextList){0};
    if (folders.len > 0)
        add_module(arena, plan, site, FOLDERS_MODULE, embedded_dll_folders_py,
                   path_lines(arena, site, &folders), "");
    add_module(
        arena, plan, site, ENV_MODULE, embedded_env_hook_py, env_lines(arena, inputs),
        str_format(arena, "; " ENV_MODULE ".install(\"%s\")", path_relative(arena, site, "")));
    if (!is_windows)
        add_library_hook(arena, inputs, plan);
    if (lock->models.len > 0) {
        add_module(arena, plan, site, MODELS_MODULE, embedded_model_hook_py,
                   models_listing(arena, lock, inputs->layout), "; " MODELS_MODULE ".install()");
        add_text(arena, plan, site, HUB_MODULE ".py", str_copy(arena, embedded_bundled_hub_py));
    }
    if (lock->stack.libraries.len == 0)
        return;
    TextList paths = preloads_of_stack(arena, lock, linkage);
    const char *xla_folder = add_xla_files(arena, linkage, plan);
    if (xla_folder)
        list_add(arena, &paths, xla_folder);
    link_toolkit_libraries(arena, lock, linkage, plan);
    add_module(arena, plan, site, HOOK_MODULE, embedded_cuda_hook_py,
               path_lines(arena, site, &paths),
               str_format(arena, "; " HOOK_MODULE ".install(\"%s\".split())",
                          list_join(arena, &lock->stack.modules, " ")));
}
