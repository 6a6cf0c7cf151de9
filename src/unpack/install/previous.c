#include "unpack/install/previous.h"

#include "core/base/path.h"
#include "core/hash/blake2b.h"
#include "core/os/access.h"
#include "core/os/swap.h"

#include <inttypes.h>

/* Each record of the note is "FATE STATE PATH" and a zero byte. */
typedef enum { FATE_UNKNOWN, FATE_KEPT = 'K', FATE_SET_ASIDE = 'A' } Fate;

static const char *content_of(Arena *arena, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    const char *target = os_read_link(&scratch, path);
    Source content;
    Digest hash;
    Err unreadable;
    if (target)
        hash = blake2b_of(str_from(target));
    else if (os_lstat(path).kind != OS_FILE ||
             !os_open_source(&scratch, path, &content, &unreadable) ||
             !blake2b_of_source(content, &hash, &unreadable))
        return NULL;
    return str_copy(arena, str_from(digest_hex(hash).text));
}

/* A file that is kept may be a huge data set, and is not read. */
static const char *state_of(Arena *arena, const char *path, Fate fate) {
    OsStat stat = os_lstat(path);
    const char *content = fate == FATE_SET_ASIDE ? content_of(arena, path) : NULL;
    return str_format(arena, "%c %s", (char)fate,
                      content ? content
                              : str_format(arena, "%" PRIu64 "@%" PRId64 ".%09" PRIu32, stat.size,
                                           stat.time, stat.nanoseconds));
}

static void add_records(Buf *note, const char *root, const TreeEntries *entries, Fate fate) {
    for (size_t i = 0; i < entries->len; i++) {
        AUTO(arena_free) Arena scratch = {0};
        const TreeEntry *entry = entries->items[i];
        if (entry->kind == OS_DIRECTORY)
            continue;
        buf_format(note, "%s %s", state_of(&scratch, path_join(&scratch, root, entry->path), fate),
                   entry->path);
        buf_add_zeros(note, 1);
    }
}

bool previous_write_note(const OsStage *stage, const Handover *handover, Err *err) {
    AUTO(buf_free) Buf note = {0};
    add_records(&note, stage->destination, &handover->kept, FATE_KEPT);
    add_records(&note, stage->destination, &handover->set_aside, FATE_SET_ASIDE);
    Str bytes = buf_str(&note);
    return bytes.len == 0 ||
           os_stage_write(stage, HANDOVER_PATH, OS_MODE_PLAIN, source_over(&bytes), err);
}

/* Without it more is set aside than need be, and nothing is lost. */
static Map read_note(Arena *arena, const char *prefix) {
    Map note = {0};
    Str text;
    Err missing;
    if (!os_read_file(arena, path_join(arena, prefix, HANDOVER_PATH), GIB, &text, &missing))
        return note;
    for (size_t at = 0; at < text.len; at += strlen(text.ptr + at) + 1) {
        Str record = str_from(text.ptr + at), state, path;
        if (str_cut(str_skip(record, 2), " ", &state, &path))
            map_put(arena, &note, path, str_copy(arena, str_head(record, 2 + state.len)));
    }
    return note;
}

static Fate fate_of(const Previous *previous, const char *path) {
    const char *state = map_get(&previous->note, str_from(path));
    return state ? (Fate)state[0] : FATE_UNKNOWN;
}

bool previous_open(Arena *arena, const char *prefix, AuditScope scope, Console *console,
                   Previous *out, Err *err) {
    const char *root = os_previous_tree(arena, prefix);
    *out = (Previous){.has_receipt = receipt_exists(root), .restored.arena = arena};
    if (os_lstat(root).kind != OS_DIRECTORY)
        return true;
    out->note = read_note(arena, prefix);
    const Receipt *receipt = out->has_receipt ? &out->receipt : NULL;
    bool is_read = !receipt || receipt_read(arena, root, &out->receipt, err);
    out->receipt.console = console;
    if (!is_read || !inventory_take(arena, root, receipt, scope, &out->inventory, err))
        return err->kind == ERR_INTEGRITY &&
               err_hint(err, "move your own files out of that previous installation, delete it, "
                             "and try again");
    return inventory_check(&out->inventory, err) && os_check_removable(root, err);
}

static bool is_saved(const Previous *previous, const Inventory *current, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    const char *old = path_join(&scratch, previous->inventory.root, path);
    const char *live = path_join(&scratch, current->root, path);
    const char *noted = map_get(&previous->note, str_from(path));
    const TreeEntry *twin = inventory_find(current, path);
    if (noted && text_equal(noted, state_of(&scratch, old, fate_of(previous, path))))
        return true;
    if (!twin || twin->state == ENTRY_INSTALLED || os_lstat(old).size != os_lstat(live).size)
        return false;
    if (os_same_file(old, live))
        return true;
    const char *content = content_of(&scratch, old);
    return content && text_equal(content, content_of(&scratch, live));
}

TreeEntries previous_unsaved(Arena *arena, const Previous *previous, const Inventory *current) {
    TreeEntries unsaved = {0};
    for (size_t i = 0; i < previous->inventory.entries.len; i++) {
        TreeEntry *entry = previous->inventory.entries.items[i];
        if (entry->state != ENTRY_INSTALLED && (entry->kind == OS_FILE || entry->kind == OS_LINK) &&
            !is_bytecode_cache(str_from(entry->path)) &&
            !path_map_get(&previous->restored, entry->path) &&
            !is_saved(previous, current, entry->path))
            VEC_PUSH(arena, &unsaved, entry);
    }
    return unsaved;
}

static bool has_project(const Inventory *inventory, const char *project) {
    for (size_t i = 0; i < inventory->pip_packages.len; i++)
        if (text_equal(inventory->pip_packages.items[i].project, project))
            return true;
    return false;
}

/* One that was taken along is taken back from the prefix. If it has gone from there, and had
 * overwritten files of the bundle, nothing else can fill the gap. */
static void choose_package_files(Previous *previous, const Inventory *current,
                                 const PipPackage *package) {
    bool leaves_gap = package->replaces_bundled;
    for (size_t i = 0; i < package->files.len; i++)
        leaves_gap |= package->files.items[i]->state == ENTRY_CHANGED;
    Fate fate = fate_of(previous, package->metadata);
    bool comes_back =
        fate == FATE_SET_ASIDE ||
        (leaves_gap && (fate == FATE_UNKNOWN || !has_project(current, package->project)));
    for (size_t i = 0; i < package->files.len; i++) {
        TreeEntry *file = package->files.items[i];
        if (comes_back || (file->state == ENTRY_INSTALLED && !package->replaces_bundled))
            path_map_put(&previous->restored, file->path, file);
    }
}

static void choose_restored(Previous *previous, const Inventory *current) {
    const Inventory *inventory = &previous->inventory;
    for (size_t i = 0; i < inventory->pip_packages.len; i++)
        choose_package_files(previous, current, &inventory->pip_packages.items[i]);
    for (size_t i = 0; i < inventory->entries.len; i++) {
        TreeEntry *entry = inventory->entries.items[i];
        /* A folder comes back with its content, or not at all. */
        bool has_content = i + 1 < inventory->entries.len &&
                           os_path_within(inventory->entries.items[i + 1]->path, entry->path);
        if (entry->is_from_pip || has_content || text_equal(entry->path, HANDOVER_PATH))
            continue;
        if (entry->state != ENTRY_ADDED || fate_of(previous, entry->path) == FATE_SET_ASIDE)
            path_map_put(&previous->restored, entry->path, entry);
    }
}

/* The bundle's files get the access that the prefix has now; the user's own files keep theirs. */
static bool restore_entry(const Previous *previous, const TreeEntry *entry, OsStage *stage,
                          Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *old = path_join(&scratch, previous->inventory.root, entry->path);
    const char *live = path_join(&scratch, stage->destination, entry->path);
    bool is_in_both = os_lstat(live).kind == entry->kind;
    bool is_shared = entry->kind != OS_DIRECTORY && os_same_file(old, live);
    bool is_reset = entry->state == ENTRY_INSTALLED &&
                    (is_in_both || !os_same_access(previous->inventory.root, stage->destination));
    /* It may be a hard link into another prefix, whose access must not change. */
    is_shared |= is_reset && entry->kind == OS_FILE && previous->receipt.options.is_shared &&
                 !os_same_access(old, live);
    if (!(is_shared ? os_stage_copy : os_stage_take)(stage, old, entry->path, err))
        return false;
    if (is_reset)
        os_stage_reset_access(stage, entry->path);
    return true;
}

bool previous_restore(Arena *arena, Previous *previous, const Inventory *current, OsStage *stage,
                      TreeIndex *out, Err *err) {
    const Inventory *inventory = &previous->inventory;
    *out = tree_index_new(arena, &previous->receipt.manifest);
    choose_restored(previous, current);
    for (size_t i = 0; i < inventory->entries.len; i++) {
        const TreeEntry *entry = inventory->entries.items[i];
        const IndexedPath *planned = tree_index_find(&inventory->plan, entry->path);
        if (path_map_get(&previous->restored, entry->path))
            tree_index_add(out, entry->path,
                           planned && entry->state == ENTRY_INSTALLED
                               ? *planned
                               : (IndexedPath){.is_folder = entry->kind == OS_DIRECTORY});
    }
    for (size_t i = 0; i < inventory->entries.len; i++) {
        const TreeEntry *entry = inventory->entries.items[i];
        bool is_wanted = entry->kind == OS_DIRECTORY
                             ? tree_index_has_folder(out, entry->path)
                             : path_map_get(&previous->restored, entry->path) != NULL;
        if (is_wanted && !restore_entry(previous, entry, stage, err))
            return false;
    }
    return true;
}
