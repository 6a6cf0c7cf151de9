#include "builder/planner/hook.h"

#include "core/base/dotted.h"
#include "core/base/path.h"

#include <inttypes.h>

extern const Str embedded_env_hook_py, embedded_cuda_hook_py, embedded_dll_folders_py;

#define HOOK_MODULE "_gapcrate_cuda"
#define ENV_MODULE "_gapcrate_env"
#define FOLDERS_MODULE "_gapcrate_dlls"
#define XLA_FOLDER "share/gapcrate/xla"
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
    const Linked *library = linkage_find(linkage, name, importer);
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

static bool is_of_toolkit(const Lock *lock, const Linked *file) {
    const ExtraFile *extra_file = lock->packages.items[file->owner].extra_file;
    return extra_file && extra_file->use == USE_LAY_OUT && extra_file->to[0];
}

/* No run path leads into NVIDIA's toolkit, so what other packages import from it is opened too. */
static void add_imported_from_toolkit(Preloads *preloads, const Lock *lock) {
    const LinkedFiles *files = &preloads->linkage->files;
    for (size_t i = 0; i < files->len; i++) {
        const Linked *file = files->items[i];
        for (size_t k = 0;
             file->binary && !is_of_toolkit(lock, file) && k < file->binary->libraries.len; k++) {
            const char *name =
                linkage_name(preloads->arena, preloads->linkage, file->binary->libraries.items[k]);
            const Linked *library = linkage_find(preloads->linkage, name, file);
            if (library && is_of_toolkit(lock, library))
                add_preload(preloads, name, file, 0);
        }
    }
}

/* Python's run path leads to lib, where conda would have put them. */
static void link_toolkit_libraries(Arena *arena, const Lock *lock, const Linkage *linkage,
                                   PackagePlan *plan) {
    for (size_t i = 0; i < linkage->files.len; i++) {
        const Linked *file = linkage->files.items[i];
        const char *path = path_join(arena, linkage->library_folder, file->name);
        if (is_of_toolkit(lock, file) && str_has(str_from(file->name), ".so.") &&
            text_equal(file->path,
                       path_join(arena, lock->packages.items[file->owner].extra_file->to, path)) &&
            !patterns_match(&linkage->facts->base, file->name) && !linkage_at(linkage, path))
            VEC_PUSH(
                arena, &plan->entries,
                (PlanEntry){.op = PLAN_SYMLINK,
                            .path = path,
                            .target = path_relative(arena, linkage->library_folder, file->path)});
    }
}

static TextList find_preloads(Arena *arena, const Lock *lock, const Linkage *linkage) {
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
    for (size_t i = 0; lock->stack.libraries.len > 0 && i < linkage->files.len; i++) {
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

static const char *env_lines(Arena *arena, const EnvVariables *env) {
    AUTO(buf_free) Buf lines = {0};
    for (size_t i = 0; i < env->len; i++)
        buf_format(&lines, "%s=%s\n", env->items[i].name, env->items[i].value);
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

void hook_plan(Arena *arena, const Lock *lock, const Layout *layout, const Linkage *linkage,
               PackagePlan *plan) {
    const Stack *stack = &lock->stack;
    if (!layout->site_packages)
        return;
    TextList folders = layout->platform->system->is_windows ? find_dll_folders(arena, lock, linkage)
                                                            : (TextList){0};
    if (folders.len > 0)
        add_module(arena, plan, layout->site_packages, FOLDERS_MODULE, embedded_dll_folders_py,
                   path_lines(arena, layout->site_packages, &folders), "");
    if (lock->env.len > 0)
        add_module(arena, plan, layout->site_packages, ENV_MODULE, embedded_env_hook_py,
                   env_lines(arena, &lock->env), "");
    if (stack->libraries.len == 0)
        return;
    TextList paths = find_preloads(arena, lock, linkage);
    const char *xla_folder = add_xla_files(arena, linkage, plan);
    if (xla_folder)
        list_add(arena, &paths, xla_folder);
    link_toolkit_libraries(arena, lock, linkage, plan);
    add_module(arena, plan, layout->site_packages, HOOK_MODULE, embedded_cuda_hook_py,
               path_lines(arena, layout->site_packages, &paths),
               str_format(arena, "; " HOOK_MODULE ".install(\"%s\".split())",
                          list_join(arena, &stack->modules, " ")));
}
