#include "unpack/install/pip_changes.h"

#include "unpack/install/site_packages.h"

static Map projects_from_pip(Arena *arena, const Inventory *inventory) {
    Map projects = {0};
    for (size_t i = 0; i < inventory->pip_packages.len; i++)
        map_put(arena, &projects, str_from(inventory->pip_packages.items[i].project), arena);
    return projects;
}

/* Whether pip has installed that project, or has removed the bundle's. */
static bool is_displaced(Arena *arena, const Inventory *inventory, const Map *from_pip,
                         const char *project) {
    const char *metadata = map_get(&inventory->plan.projects, str_from(project));
    return map_get(from_pip, str_from(project)) ||
           (metadata && !inventory_find(inventory, metadata_folder_of(arena, metadata)));
}

static void leave_package(Arena *arena, const Inventory *inventory, const Map *from_pip,
                          const PlanEntry *template, const PathMap *unavailable, LeftToPip *out) {
    AUTO(arena_free) Arena scratch = {0};
    TextList files = template_lists(&scratch, template);
    const char *displaced = NULL;
    bool is_incomplete = false;
    for (size_t i = 0; i < files.len; i++) {
        const char *project = described_project(&scratch, files.items[i]);
        if (project && is_displaced(&scratch, inventory, from_pip, project))
            displaced = project;
        is_incomplete |= path_map_get(unavailable, files.items[i]) != NULL;
    }
    if (!displaced || !is_incomplete)
        return;
    list_add_once(arena, &out->projects, str_copy(arena, str_from(displaced)));
    for (size_t i = 0; i < files.len; i++) {
        const TreeEntry *entry = inventory_find(inventory, files.items[i]);
        /* After `pip install --ignore-installed`, the old metadata is still there. */
        if (!entry || entry->is_from_pip || metadata_folder_of(&scratch, files.items[i]))
            path_map_put(&out->paths, files.items[i], out);
    }
}

/* Two projects can have the same files, as opencv-python and opencv-python-headless do. */
static void leave_overwritten(const Inventory *inventory, const PathMap *unavailable,
                              LeftToPip *out) {
    for (size_t i = 0; i < inventory->entries.len; i++) {
        const TreeEntry *entry = inventory->entries.items[i];
        if (entry->is_from_pip && path_map_get(unavailable, entry->path))
            path_map_put(&out->paths, entry->path, out);
    }
}

bool pip_changes_find(Arena *arena, const Inventory *inventory, Source plan,
                      const PathMap *unavailable, LeftToPip *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(plan_reader_free) PlanReader reader = {.lines.source = plan};
    Map from_pip = projects_from_pip(&scratch, inventory);
    *out = (LeftToPip){.paths = {.arena = arena, .ignores_case = unavailable->ignores_case}};
    if (unavailable->map.len == 0)
        return true;
    leave_overwritten(inventory, unavailable, out);
    for (const PlanEntry *entry = NULL; plan_next(&reader, &entry, err);) {
        if (!entry)
            return true;
        if (entry->op == PLAN_TEMPLATE)
            leave_package(arena, inventory, &from_pip, entry, unavailable, out);
    }
    return false;
}
