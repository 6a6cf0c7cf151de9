#include "unpack/install/restore.h"

#include "core/base/path.h"
#include "core/os/access.h"
#include "unpack/install/context.h"
#include "unpack/install/handover.h"
#include "unpack/install/pip_changes.h"

static bool is_staged(const OsStage *stage, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    return os_lstat(path_join(&scratch, stage->path, path)).kind != OS_MISSING;
}

/* Reads the receipt's plan up to its generated files, which need no bundle. */
static bool find_wanted(Arena *arena, InstallContext *install, const TextList *damaged, Map *wanted,
                        Err *err) {
    Map lacking = {0};
    for (size_t i = 0; i < damaged->len; i++) {
        map_put(arena, wanted, str_from(damaged->items[i]), wanted);
        if (!is_staged(install->stage, damaged->items[i]))
            map_put(arena, &lacking, str_from(damaged->items[i]), wanted);
    }
    while (plan_next(install->plan, &install->next, err)) {
        const PlanEntry *entry = install->next;
        if (!entry || plan_section(entry->op) != SECTION_STREAMS)
            return true;
        if (entry->op == PLAN_FILE && map_get(&lacking, str_from(entry->path)))
            map_put(arena, wanted, plan_identity(arena, entry), wanted);
    }
    return false;
}

/* The bundle's own plan says where it has them, whether it is whole, compact or an update. */
static bool restore_files(InstallContext install, Err *err) {
    AUTO(member_reader_free) MemberReader member_reader = {.bundle = install.bundle};
    AUTO(plan_reader_free) PlanReader plan = {0};
    install.plan = &plan;
    return member_reader_open(&member_reader, PLAN_NAME, &plan.lines.source, err) &&
           plan_next(&plan, &install.next, err) && install_streams(&install, err);
}

/* Generated files come last, since some hold the hashes of others. */
static bool fill_stage(const OsStage *stage, const Receipt *receipt, Source plan, Bundle *bundles,
                       size_t bundle_count, const TextList *damaged, Err *err) {
    for (size_t i = 0; i < bundle_count; i++) {
        AUTO(arena_free) Arena scratch = {0};
        AUTO(plan_reader_free) PlanReader reader = {.lines.source = plan};
        Map wanted = {0};
        InstallContext install = {.bundle = &bundles[i],
                                  .stage = stage,
                                  .prefix = receipt->installed_at,
                                  .plan = &reader,
                                  .only = &wanted};
        if (!find_wanted(&scratch, &install, damaged, &wanted, err) ||
            !restore_files(install, err) ||
            (i + 1 == bundle_count && !install_generated(&install, err)))
            return false;
    }
    return true;
}

/* A link may stand for a folder that the user has moved. It must go if one file below it is
 * damaged, since nothing is written through a link, and then all the others are needed too. */
static bool add_files_behind_links(Arena *arena, const Inventory *inventory, Source plan,
                                   TextList *damaged, Err *err) {
    AUTO(plan_reader_free) PlanReader reader = {.lines.source = plan};
    TreeIndex links = {.paths.arena = arena}, known = {.paths.arena = arena};
    for (size_t i = 0; i < damaged->len; i++)
        tree_index_add(&known, damaged->items[i], (IndexedPath){0});
    for (size_t i = 0; i < inventory->entries.len; i++) {
        const TreeEntry *entry = inventory->entries.items[i];
        if (entry->kind == OS_LINK && tree_index_has_folder(&known, entry->path))
            tree_index_add(&links, entry->path, (IndexedPath){0});
    }
    for (const PlanEntry *entry = NULL; plan_next(&reader, &entry, err);) {
        if (!entry)
            return true;
        if (entry->op != PLAN_STREAM && tree_index_blocks(&links, entry->path) &&
            !tree_index_find(&known, entry->path))
            list_add(arena, damaged, str_copy(arena, str_from(entry->path)));
    }
    return false;
}

/* What the prefix will hold: its plan, less what cannot or must not be put back. */
static bool index_result(Arena *arena, const OsStage *stage, const Receipt *receipt, Source plan,
                         const Inventory *inventory, const TextList *damaged, TreeIndex *out,
                         Err *err) {
    PathMap unavailable = path_map_new(arena, &receipt->manifest);
    LeftToPip left;
    for (size_t i = 0; i < damaged->len; i++)
        if (!is_staged(stage, damaged->items[i]))
            path_map_put(&unavailable, damaged->items[i], &unavailable);
    if (!pip_changes_find(arena, inventory, plan, &unavailable, &left, err))
        return false;
    for (size_t i = 0; i < damaged->len; i++)
        if (!is_staged(stage, damaged->items[i]))
            path_map_put(&left.paths, damaged->items[i], &left);
    return tree_index_of_plan(arena, &receipt->manifest, plan, &left.paths, out, err);
}

static bool is_in_the_way(const TreeIndex *coming, const char *path) {
    return tree_index_find(coming, path) || tree_index_blocks(coming, path);
}

/* A file of the user's stays unless something that is restored needs its place. */
static void keep_unrestorable(Arena *arena, Handover *handover, const TreeIndex *coming) {
    Map staying = {0};
    TreeEntries leaving = {0};
    TextList names = {0};
    for (size_t i = 0; i < handover->set_aside.len; i++) {
        TreeEntry *file = handover->set_aside.items[i];
        if (file->is_from_pip || is_in_the_way(coming, file->path))
            VEC_PUSH(arena, &leaving, file);
        else
            map_put(arena, &staying, str_from(file->path), file);
    }
    for (size_t i = 0; i < handover->names.len; i++)
        if (!map_get(&staying, str_from(handover->names.items[i])))
            list_add(arena, &names, handover->names.items[i]);
    handover->set_aside = leaving;
    handover->names = names;
}

/* Call it once they are safe in the folder for what is set aside. */
static void clear_the_way(Arena *arena, const char *prefix, const Handover *handover,
                          const TreeIndex *result) {
    Map needed = {0};
    for (size_t i = 0; i < handover->kept.len; i++)
        if (!tree_index_find(result, handover->kept.items[i]->path))
            map_put(arena, &needed, str_from(handover->kept.items[i]->path), &needed);
    for (size_t i = 0; i < handover->set_aside.len; i++) {
        const TreeEntry *file = handover->set_aside.items[i];
        if (file->state != ENTRY_INSTALLED && !map_get(&needed, str_from(file->path)))
            os_remove_file(path_join(arena, prefix, file->path));
    }
    for (size_t i = handover->dropped.len; i > 0; i--) {
        const TreeEntry *entry = handover->dropped.items[i - 1];
        if (entry->kind == OS_DIRECTORY)
            os_remove_empty_dir(path_join(arena, prefix, entry->path));
        else
            os_remove_file(path_join(arena, prefix, entry->path));
    }
}

/* Whatever is still in the way was put there just now, or could not be removed. */
static bool fail_in_the_way(const char *path, Err *err) {
    err_set(err, ERR_OTHER, "'%s' is in the way, and cannot be set aside", path);
    return err_hint(err, "close the programs that use it, or check the permissions, and try again");
}

static bool make_folder(const OsStage *stage, const char *path, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *folder = path_join(&scratch, stage->destination, path);
    OsKind kind = os_lstat(folder).kind;
    if (kind != OS_MISSING)
        return kind == OS_DIRECTORY || fail_in_the_way(folder, err);
    if (!os_make_dirs(folder, err))
        return false;
    os_copy_access(path_join(&scratch, stage->path, path), folder);
    return true;
}

static bool move_in(const OsStage *stage, const char *path, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *from = path_join(&scratch, stage->path, path);
    const char *to = path_join(&scratch, stage->destination, path);
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        if (!make_folder(stage, str_copy(&scratch, (Str){path, (size_t)(slash - path)}), err))
            return false;
    if (os_lstat(from).kind == OS_DIRECTORY)
        return make_folder(stage, path, err);
    return os_lstat(to).kind == OS_MISSING ? os_replace(from, to, err) : fail_in_the_way(to, err);
}

bool prefix_restore(Arena *arena, const char *prefix, const Receipt *receipt, Bundle *bundles,
                    size_t bundle_count, const TextList *damaged, Restored *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(os_stage_discard) OsStage stage = {0};
    Source plan;
    Inventory inventory;
    TreeIndex result, coming = tree_index_new(&scratch, &receipt->manifest);
    TextList wanted = {0};
    list_add_all(arena, &wanted, damaged);
    if (!os_stage_begin(&stage, prefix, OS_STAGE_SWAP, err) ||
        !receipt_open_plan(&scratch, prefix, &receipt->manifest, &plan, err) ||
        !inventory_take(arena, prefix, receipt, AUDIT_ALL, &inventory, err) ||
        !add_files_behind_links(arena, &inventory, plan, &wanted, err) ||
        !fill_stage(&stage, receipt, plan, bundles, bundle_count, &wanted, err) ||
        !index_result(&scratch, &stage, receipt, plan, &inventory, &wanted, &result, err))
        return false;
    for (size_t i = 0; i < wanted.len; i++) {
        const IndexedPath *planned = tree_index_find(&result, wanted.items[i]);
        if (!planned || !is_staged(&stage, wanted.items[i]))
            continue;
        list_add(arena, &out->paths, wanted.items[i]);
        tree_index_add(&coming, wanted.items[i], *planned);
    }
    Handover handover = handover_decide(arena, &inventory, &result);
    keep_unrestorable(arena, &handover, &coming);
    SetAsideRequest request = {
        .root = prefix, .files = handover.set_aside, .reason = "repair", .are_leaving = true};
    out->set_aside =
        (SetAside){.paths = entry_paths(arena, &request.files), .names = handover.names};
    if ((request.files.len > 0 && !set_aside_check(prefix, &result, err)) ||
        !set_aside_in_stage(arena, &stage, &request, &out->set_aside, err) ||
        !os_stage_finish(&stage, err) || !set_aside_publish(&stage, &out->set_aside, err))
        return false;
    clear_the_way(&scratch, prefix, &handover, &result);
    for (size_t i = 0; i < out->paths.len; i++) {
        const char *path = path_join(&scratch, prefix, out->paths.items[i]);
        if (!move_in(&stage, out->paths.items[i], err))
            return false;
        if (receipt->options.is_shared && os_lstat(path).kind == OS_FILE)
            os_set_writable(path, false);
    }
    return true;
}
