#include "unpack/install/handover.h"

#include "core/base/path.h"
#include "unpack/install/site_packages.h"

typedef struct {
    Arena *arena;
    const Inventory *inventory;
    const TreeIndex *next;
    PathMap kept, set_aside; /* the files of pip's packages */
    PathMap emptied;         /* the folders that something is set aside from */
} Decider;

static bool is_for_another_python(const Decider *decider, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    const char *python = decider->inventory->plan.python;
    const char *site = site_packages_of(&scratch, path);
    return site && python &&
           (!text_equal(python, decider->next->python) ||
            !tree_index_has_folder(decider->next, path_parent(&scratch, site)));
}

/* Whether it cannot be at its path in the next tree. */
static bool has_no_place(const Decider *decider, const TreeEntry *entry) {
    const IndexedPath *there = tree_index_find(decider->next, entry->path);
    if (there)
        return !there->is_folder || entry->kind != OS_DIRECTORY;
    return tree_index_blocks(decider->next, entry->path) ||
           is_for_another_python(decider, entry->path);
}

/* Packages of one namespace each bring the same __init__.py. */
static bool is_in_both(const Decider *decider, const TreeEntry *entry) {
    AUTO(arena_free) Arena scratch = {0};
    const IndexedPath *there = tree_index_find(decider->next, entry->path);
    return there && there->has_hash && entry->kind == OS_FILE &&
           file_has_hash(path_join(&scratch, decider->inventory->root, entry->path),
                         there->blake2b);
}

static bool can_keep_package(const Decider *decider, const PipPackage *package) {
    if (map_get(&decider->next->projects, str_from(package->project)))
        return false;
    for (size_t i = 0; i < package->files.len; i++)
        if (has_no_place(decider, package->files.items[i]) &&
            !is_in_both(decider, package->files.items[i]))
            return false;
    return true;
}

static void decide_packages(Decider *decider, Handover *out) {
    for (size_t i = 0; i < decider->inventory->pip_packages.len; i++) {
        const PipPackage *package = &decider->inventory->pip_packages.items[i];
        bool is_kept = can_keep_package(decider, package);
        for (size_t k = 0; k < package->files.len; k++)
            path_map_put(is_kept ? &decider->kept : &decider->set_aside,
                         package->files.items[k]->path, decider);
        if (!is_kept)
            list_add(decider->arena, &out->names,
                     msg_format(decider->arena, "%s (installed with pip)", package->label));
    }
}

/* Alone in that folder, it would pass for a package. */
static bool is_in_dropped_metadata(const Decider *decider, const TreeEntry *entry) {
    AUTO(arena_free) Arena scratch = {0};
    const char *folder = metadata_folder_of(&scratch, entry->path);
    return folder && tree_index_find(&decider->inventory->plan, folder) &&
           !tree_index_find(decider->next, folder);
}

static bool must_set_aside(const Decider *decider, const TreeEntry *file) {
    if (file->is_from_pip)
        return path_map_get(&decider->set_aside, file->path);
    if (file->state != ENTRY_ADDED)
        return file->state == ENTRY_CHANGED;
    return has_no_place(decider, file) || is_in_dropped_metadata(decider, file);
}

static bool is_content(const TreeEntry *entry) {
    return entry->kind != OS_DIRECTORY && !is_bytecode_cache(str_from(entry->path));
}

/* A folder that only bytecode keeps alive would still be imported, as a namespace package. */
static bool is_left_over(const Decider *decider, const TreeEntry *entry) {
    AUTO(arena_free) Arena scratch = {0};
    const char *folder =
        entry->kind == OS_DIRECTORY ? entry->path : path_parent(&scratch, entry->path);
    if (text_equal(path_name(folder), "__pycache__"))
        folder = path_parent(&scratch, folder);
    return path_map_get(&decider->emptied, folder) || has_no_place(decider, entry) ||
           is_in_dropped_metadata(decider, entry);
}

Handover handover_decide(Arena *arena, const Inventory *inventory, const TreeIndex *next) {
    AUTO(arena_free) Arena scratch = {0};
    PathMap empty = {.arena = &scratch};
    Decider decider = {.arena = arena,
                       .inventory = inventory,
                       .next = next,
                       .kept = empty,
                       .set_aside = empty,
                       .emptied = empty};
    Handover handover = {0};
    decide_packages(&decider, &handover);
    for (size_t i = 0; i < inventory->entries.len; i++) {
        TreeEntry *entry = inventory->entries.items[i];
        if (!is_content(entry) || !must_set_aside(&decider, entry))
            continue;
        VEC_PUSH(arena, &handover.set_aside, entry);
        path_map_put_parents(&decider.emptied, entry->path, &decider);
        if (!entry->is_from_pip)
            list_add(arena, &handover.names, entry->path);
    }
    for (size_t i = 0; i < inventory->entries.len; i++) {
        TreeEntry *entry = inventory->entries.items[i];
        if (entry->is_from_pip ? !path_map_get(&decider.kept, entry->path)
                               : entry->state != ENTRY_ADDED)
            continue;
        if (!is_content(entry) && is_left_over(&decider, entry))
            VEC_PUSH(arena, &handover.dropped, entry);
        else if (entry->is_from_pip || !is_content(entry) || !must_set_aside(&decider, entry))
            VEC_PUSH(arena, &handover.kept, entry);
    }
    return handover;
}
