#include "unpack/install/inventory.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/os/thread.h"
#include "unpack/install/script_effects.h"
#include "unpack/install/site_packages.h"

TreeEntry *inventory_find(const Inventory *inventory, const char *path) {
    return path_map_get(&inventory->by_path, path);
}

static bool is_installed(const TreeIndex *plan, const char *path, bool is_folder) {
    AUTO(arena_free) Arena scratch = {0};
    const IndexedPath *planned = tree_index_find(plan, path);
    if (planned)
        return planned->is_folder == is_folder;
    if (os_path_within(path, RECEIPT_FOLDER))
        return receipt_has_path(path);
    if (!is_folder && !str_ends(str_from(path), ".pyc"))
        return false;
    const char *cache = is_folder ? path : path_parent(&scratch, path);
    return text_equal(path_name(cache), "__pycache__") &&
           tree_index_has_folder(plan, path_parent(&scratch, cache));
}

/* The limit on a path's length bounds the depth. */
static bool walk(Arena *arena, Inventory *inventory, const char *folder, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    TextList names = {0};
    if (!os_list_dir(&scratch, path_join(&scratch, inventory->root, folder), &names,
                     &inventory->obstacle))
        return true;
    for (size_t i = 0; i < names.len; i++) {
        TreeEntry *entry = ARENA_NEW(arena, TreeEntry, 1);
        entry->path = str_copy(arena, str_from(path_join(&scratch, folder, names.items[i])));
        const char *full = path_join(&scratch, inventory->root, entry->path);
        entry->kind = os_lstat(full).kind;
        bool is_folder = entry->kind == OS_DIRECTORY;
        if (!is_installed(&inventory->plan, entry->path, is_folder))
            entry->state = ENTRY_ADDED;
        VEC_PUSH(arena, &inventory->entries, entry);
        path_map_put(&inventory->by_path, entry->path, entry);
        if (is_folder && os_is_mount_point(full)) {
            err_set(&inventory->obstacle, ERR_INPUT,
                    "'%s' is a mount point, which cannot be moved or removed", full);
            err_hint(&inventory->obstacle, "unmount it, and try again; nothing was changed");
        } else if (is_folder && !walk(arena, inventory, entry->path, err)) {
            return false;
        }
    }
    return os_keep_going(err);
}

static void mark_scripts_files(Inventory *inventory) {
    AUTO(arena_free) Arena scratch = {0};
    Map effects = script_effects_load(&scratch, inventory->root);
    for (size_t i = 0; effects.len > 0 && i < inventory->entries.len; i++) {
        TreeEntry *entry = inventory->entries.items[i];
        if (entry->state == ENTRY_ADDED && map_get(&effects, str_from(entry->path)))
            entry->state = script_effects_match(&effects, inventory->root, entry->path)
                               ? ENTRY_INSTALLED
                           : entry->kind == OS_DIRECTORY ? ENTRY_ADDED
                                                         : ENTRY_CHANGED;
    }
}

static bool mark_changed(Inventory *inventory, const Receipt *receipt, AuditScope scope, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Audit audit;
    if (!audit_prefix(&scratch, inventory->root, receipt, scope, &audit, err))
        return false;
    for (size_t i = 0; i < audit.changed.len; i++) {
        TreeEntry *entry = inventory_find(inventory, audit.changed.items[i]);
        if (entry && entry->state == ENTRY_INSTALLED)
            entry->state = ENTRY_CHANGED;
    }
    if (audit.unreadable.kind != ERR_NONE && inventory->obstacle.kind == ERR_NONE) {
        inventory->obstacle = audit.unreadable;
        inventory->obstacle.kind = ERR_OTHER;
    }
    return true;
}

/* The files in the metadata folder at `first`, or that entry itself if it is a file. */
static TreeEntries metadata_files(Arena *arena, const Inventory *inventory, size_t first) {
    const char *folder = inventory->entries.items[first]->path;
    TreeEntries files = {0};
    for (size_t i = first; i < inventory->entries.len; i++) {
        TreeEntry *entry = inventory->entries.items[i];
        if (!os_path_within(entry->path, folder))
            break;
        if (entry->kind != OS_DIRECTORY)
            VEC_PUSH(arena, &files, entry);
    }
    return files;
}

/* When pip installs the bundle's own version again, it changes more there than the record. */
static bool was_reinstalled(const TreeEntry *record, const TreeEntries *metadata) {
    size_t differing = 0;
    for (size_t i = 0; i < metadata->len; i++)
        differing += metadata->items[i]->state != ENTRY_INSTALLED;
    return record && record->state != ENTRY_INSTALLED && differing > 1;
}

static void add_recorded_files(Arena *arena, const Inventory *inventory, const char *prefix,
                               const char *folder, TreeEntries *files) {
    AUTO(arena_free) Arena scratch = {0};
    const char *record = path_join(&scratch, inventory->root, record_of(&scratch, folder));
    PathMap seen = {.arena = &scratch};
    Str text;
    Err missing;
    if (os_lstat(record).kind != OS_FILE ||
        !os_read_file(&scratch, record, LIMIT_DOCUMENT_BYTES, &text, &missing))
        return;
    TextList paths = record_paths(&scratch, prefix, folder, text);
    for (size_t i = 0; i < paths.len; i++) {
        TreeEntry *entry = inventory_find(inventory, paths.items[i]);
        if (!entry || entry->kind == OS_DIRECTORY || is_bytecode_cache(str_from(entry->path)) ||
            os_path_within(entry->path, folder) || os_path_within(entry->path, RECEIPT_FOLDER) ||
            path_map_get(&seen, entry->path))
            continue;
        path_map_put(&seen, entry->path, entry);
        VEC_PUSH(arena, files, entry);
    }
}

static void find_pip_package(Arena *arena, Inventory *inventory, const char *prefix, size_t index) {
    const char *folder = inventory->entries.items[index]->path;
    PipPackage package = {.files = metadata_files(arena, inventory, index)};
    bool is_new = false;
    for (size_t i = 0; i < package.files.len && !package.project; i++) {
        package.metadata = package.files.items[i]->path;
        package.project = described_project(arena, package.metadata);
        is_new = package.files.items[i]->state == ENTRY_ADDED;
    }
    const TreeEntry *record = inventory_find(inventory, record_of(arena, folder));
    if (!package.project || !(is_new || was_reinstalled(record, &package.files)))
        return;
    Str label, ending;
    str_cut_last(str_from(path_name(folder)), '.', &label, &ending);
    package.label = str_copy(arena, label);
    package.replaces_bundled = map_get(&inventory->plan.projects, str_from(package.project));
    add_recorded_files(arena, inventory, prefix, folder, &package.files);
    for (size_t i = 0; i < package.files.len; i++)
        package.files.items[i]->is_from_pip = true;
    VEC_PUSH(arena, &inventory->pip_packages, package);
}

bool inventory_take(Arena *arena, const char *root, const Receipt *receipt, AuditScope scope,
                    Inventory *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0}; /* Windows cannot move a tree in which a file is open */
    Source plan;
    *out = (Inventory){.root = root, .by_path.arena = arena};
    if (!receipt)
        return walk(arena, out, "", err);
    out->by_path = path_map_new(arena, &receipt->manifest);
    if (!receipt_open_plan(&scratch, root, &receipt->manifest, &plan, err) ||
        !tree_index_of_plan(arena, &receipt->manifest, plan, NULL, &out->plan, err) ||
        !walk(arena, out, "", err) || !mark_changed(out, receipt, scope, err))
        return false;
    mark_scripts_files(out);
    for (size_t i = 0; i < out->entries.len; i++) {
        const char *path = out->entries.items[i]->path;
        if (text_equal(metadata_folder_of(&scratch, path), path))
            find_pip_package(arena, out, receipt->installed_at, i);
    }
    return true;
}

bool inventory_check(const Inventory *inventory, Err *err) {
    if (inventory->obstacle.kind == ERR_NONE)
        return true;
    *err = inventory->obstacle;
    return false;
}

TextList entry_paths(Arena *arena, const TreeEntries *entries) {
    TextList paths = {0};
    for (size_t i = 0; i < entries->len; i++)
        if (entries->items[i]->kind != OS_DIRECTORY)
            list_add(arena, &paths, entries->items[i]->path);
    return paths;
}
