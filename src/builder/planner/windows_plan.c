#include "builder/planner/windows_plan.h"

#include "core/base/limits.h"
#include "core/base/map.h"
#include "core/base/path.h"
#include "core/base/windows_text.h"

enum { LINK_HOPS_MAX = 40 };

/* The links that lead to each path. */
typedef struct {
    Map by_goal; /* each a TextList */
    Map used;
} Links;

static Links find_links(Arena *arena, const PlanEntries *entries) {
    Links links = {0};
    for (const PlanEntry *entry = entries->items; entry != VEC_END(entries); entry++) {
        if (entry->op != PLAN_SYMLINK)
            continue;
        Str goal = str_from(path_tidy(
            arena, str_from(path_join(arena, path_parent(arena, entry->path), entry->target))));
        TextList *paths = map_get(&links.by_goal, goal);
        if (!paths)
            map_put(arena, &links.by_goal, goal, paths = ARENA_NEW(arena, TextList, 1));
        /* A link to a folder that holds it would be copied without end. */
        if (!str_starts(str_from(entry->path), str_format(arena, "%s/", goal.ptr)))
            list_add(arena, paths, entry->path);
    }
    return links;
}

/* Adds the file under its own name, and then under those that links give it or a folder above it.
 */
static bool add_names(Arena *arena, Links *links, PlanEntry file, int hops, PlanEntries *out) {
    Str goal = str_from(file.path), name;
    VEC_PUSH(arena, out, file);
    do {
        const TextList *paths = map_get(&links->by_goal, goal);
        for (size_t i = 0; paths && i < paths->len; i++) {
            PlanEntry copy = file;
            copy.path = str_format(arena, "%s%s", paths->items[i], file.path + goal.len);
            map_put(arena, &links->used, str_from(paths->items[i]), links);
            if (hops == LINK_HOPS_MAX || out->len > LIMIT_FILES ||
                !add_names(arena, links, copy, hops + 1, out))
                return false;
        }
    } while (str_cut_last(goal, '/', &goal, &name));
    return true;
}

bool windows_fit_plan(Arena *arena, PackagePlan *plan, Err *err) {
    Links links = find_links(arena, &plan->entries);
    PlanEntries all = plan->entries, *out = &plan->entries;
    TextList dropped = {0};
    if (links.by_goal.len > 0)
        *out = (PlanEntries){0};
    for (size_t i = 0; links.by_goal.len > 0 && i < all.len; i++) {
        if (all.items[i].op == PLAN_FILE && !add_names(arena, &links, all.items[i], 0, out))
            return err_set(
                err, ERR_UNFIT,
                "its links to '%s' form a loop, so they cannot be replaced by copies for Windows",
                all.items[i].path);
        if (all.items[i].op != PLAN_FILE && all.items[i].op != PLAN_SYMLINK)
            VEC_PUSH(arena, out, all.items[i]);
    }
    for (size_t i = 0; i < all.len; i++)
        if (all.items[i].op == PLAN_SYMLINK && !map_get(&links.used, str_from(all.items[i].path)))
            list_add(arena, &dropped, all.items[i].path);
    if (dropped.len > 0)
        list_add(arena, &plan->warnings,
                 msg_format(arena,
                            "on Windows, links are replaced by copies, but these links lead to no "
                            "file of this package and are left out: %s",
                            msg_join_some(arena, dropped, 3, ", ")));
    for (size_t i = 0; i < out->len; i++) {
        if (out->items[i].path && !windows_check_path(out->items[i].path, err)) {
            err->kind = ERR_UNFIT;
            return err_hint(err, "take another version, rename the file if it is yours, or build "
                                 "for Linux and use WSL2");
        }
    }
    return true;
}
