/* Which of the shared libraries in the receipt are still there. Nothing is hashed, so this takes a
 * moment; and nothing is loaded, so it also finds those that a framework opens only on a GPU. */
#include "core/base/path.h"
#include "unpack/doctor/check.h"

static bool has_version(Str name) { return str_has(name, ".so.") || str_ends(name, ".dll"); }

static bool is_shared_library(Str name) {
    return has_version(name) || str_ends(name, ".so") || str_ends(name, ".pyd");
}

/* The second toolkit and the stubs are for compiling; no framework loads them. */
static bool serves_the_gpu(const CheckContext *check, const char *path) {
    const char *name = path_name(path);
    bool is_apart = check->stack.extra_cuda || check->stack.libraries.len == 0;
    if ((is_apart && str_starts(str_from(path), EXTRA_CUDA_FOLDER "/")) ||
        str_has(str_from(path), "/stubs/"))
        return false;
    return list_has(&check->stack.libraries, name) ||
           (patterns_match(&check->logs.cuda_libraries, name) && has_version(str_from(name)));
}

static void look_for(CheckContext *check, const PlanEntry *entry) {
    Arena *arena = check->arena;
    InstalledFiles *installed = &check->installed;
    const char *path = str_copy(arena, str_from(entry->path));
    OsStat stat = os_stat(path_join(arena, check->prefix, path));
    if (!serves_the_gpu(check, path)) {
        /* Packages ship links that lead nowhere. */
        if (os_lstat(path_join(arena, check->prefix, path)).kind == OS_MISSING)
            list_add(arena, &installed->others_missing, path);
        return;
    }
    list_add_once(arena, &installed->gpu_names, path_name(path));
    if (stat.kind != OS_FILE)
        list_add(arena, &installed->missing, path);
    else if (entry->op == PLAN_FILE && !plan_depends_on_prefix(entry) && stat.size < entry->size)
        list_add(arena, &installed->truncated, path);
}

bool installed_read(CheckContext *check, const Manifest *manifest, Err *err) {
    AUTO(plan_reader_free) PlanReader plan = {0};
    if (!receipt_open_plan(check->arena, check->prefix, manifest, &plan.lines.source, err))
        return false;
    for (const PlanEntry *entry = NULL; plan_next(&plan, &entry, err);) {
        if (!entry) {
            list_sort(&check->installed.gpu_names);
            list_sort(&check->installed.missing);
            return true;
        }
        if ((entry->op == PLAN_FILE || entry->op == PLAN_SYMLINK) &&
            is_shared_library(str_from(path_name(entry->path))))
            look_for(check, entry);
    }
    return false;
}
