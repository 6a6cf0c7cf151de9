#include "unpack/install/lifecycle.h"

#include "core/base/path.h"
#include "core/os/access.h"
#include "unpack/install/previous.h"

typedef struct {
    Inventory inventory;
    Handover handover;
    TreeEntries unsaved; /* in the previous tree */
} Review;

/* That folder is what makes a prefix one, so it cannot stay behind. */
static Handover empty_receipt_folder(Arena *arena, const Inventory *inventory) {
    Handover handover = {0};
    for (size_t i = 0; i < inventory->entries.len; i++) {
        TreeEntry *entry = inventory->entries.items[i];
        if (entry->state == ENTRY_ADDED && entry->kind != OS_DIRECTORY &&
            os_path_within(entry->path, RECEIPT_FOLDER))
            VEC_PUSH(arena, &handover.set_aside, entry);
    }
    handover.names = entry_paths(arena, &handover.set_aside);
    return handover;
}

static bool check_readable(const char *root, const TreeEntries *files, Err *err) {
    for (size_t i = 0; i < files->len; i++) {
        AUTO(arena_free) Arena scratch = {0};
        Source content;
        if (files->items[i]->kind == OS_FILE &&
            !os_open_source(&scratch, path_join(&scratch, root, files->items[i]->path), &content,
                            err))
            return false;
    }
    return true;
}

/* With no `next`, the prefix is uninstalled, and all that is the user's stays where it is. */
static bool review_trees(Arena *arena, const char *prefix, const Receipt *receipt,
                         const Previous *previous, const TreeIndex *next, Review *out, Err *err) {
    *out = (Review){0};
    if (!inventory_take(arena, prefix, receipt, AUDIT_ALL, &out->inventory, err) ||
        !inventory_check(&out->inventory, err))
        return false;
    out->handover = next ? handover_decide(arena, &out->inventory, next)
                         : empty_receipt_folder(arena, &out->inventory);
    if (!check_readable(prefix, &out->handover.set_aside, err))
        return false;
    out->unsaved = previous_unsaved(arena, previous, &out->inventory);
    return out->handover.set_aside.len + out->unsaved.len == 0 ||
           set_aside_check(prefix, next, err);
}

static TextList files_in_state(Arena *arena, const TreeEntries *entries, EntryState state) {
    TextList paths = {0};
    for (size_t i = 0; i < entries->len; i++)
        if (entries->items[i]->state == state && entries->items[i]->kind != OS_DIRECTORY)
            list_add(arena, &paths, entries->items[i]->path);
    return paths;
}

static UserFiles summarise(Arena *arena, const Review *review) {
    TextList rescued = entry_paths(arena, &review->unsaved);
    return (UserFiles){
        .added = files_in_state(arena, &review->handover.kept, ENTRY_ADDED),
        .changed = files_in_state(arena, &review->inventory.entries, ENTRY_CHANGED),
        .set_aside = {.paths = entry_paths(arena, &review->handover.set_aside),
                      .names = review->handover.names},
        .rescued = {.paths = rescued, .names = rescued},
    };
}

static bool check_no_junction(const Inventory *inventory, Err *err) {
    for (size_t i = 0; i < inventory->entries.len; i++) {
        const TreeEntry *entry = inventory->entries.items[i];
        if (entry->kind == OS_LINK) {
            err_set(err, ERR_INPUT,
                    "'%s/%s' is a link or a junction, which cannot be moved to the new environment",
                    inventory->root, entry->path);
            return err_hint(err, "move it out of that folder, and back afterwards");
        }
    }
    return true;
}

bool prefix_check_replaceable(Arena *arena, const char *prefix, const Receipt *receipt,
                              Console *console, Inventory *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Previous previous;
    if (!inventory_take(arena, prefix, receipt, AUDIT_METADATA, out, err) ||
        !inventory_check(out, err) ||
        !previous_open(&scratch, prefix, AUDIT_METADATA, receipt->console, &previous, err))
        return false;
    if (target_system(&receipt->manifest.target)->is_windows &&
        !(check_no_junction(out, err) && check_no_junction(&previous.inventory, err)))
        return false;
    return os_check_replaceable(prefix, console, err);
}

bool prefix_preview(Arena *arena, const char *prefix, const Receipt *receipt, const TreeIndex *next,
                    UserFiles *out, Err *err) {
    Previous previous;
    Review review;
    if (!previous_open(arena, prefix, AUDIT_ALL, receipt->console, &previous, err) ||
        !review_trees(arena, prefix, receipt, &previous, next, &review, err))
        return false;
    *out = summarise(arena, &review);
    return true;
}

/* A file that the user added stays one file, so that a job which has it open goes on writing to it.
 * A rollback never takes that from the previous tree. Any other it may, so that is copied. */
static bool take_along(OsStage *stage, const TreeEntries *kept, Err *err) {
    for (size_t i = 0; i < kept->len; i++) {
        AUTO(arena_free) Arena scratch = {0};
        const TreeEntry *entry = kept->items[i];
        const char *from = path_join(&scratch, stage->destination, entry->path);
        bool is_own = entry->state == ENTRY_ADDED;
        if (os_lstat(path_join(&scratch, stage->path, entry->path)).kind == OS_MISSING &&
            !(is_own ? os_stage_take : os_stage_copy)(stage, from, entry->path, err))
            return false;
    }
    return true;
}

static SetAsideRequest rescue_request(const Previous *previous, const Review *review) {
    return (SetAsideRequest){.root = previous->inventory.root,
                             .files = review->unsaved,
                             .reason = "previous-tree",
                             .are_leaving = true};
}

static bool swap_in(Arena *arena, OsStage *stage, const Receipt *receipt, const Previous *previous,
                    const TreeIndex *next, const char *reason, UserFiles *out, Err *err) {
    Review review;
    if (!review_trees(arena, stage->destination, receipt, previous, next, &review, err))
        return false;
    *out = summarise(arena, &review);
    SetAsideRequest rescue = rescue_request(previous, &review);
    SetAsideRequest request = {
        .root = stage->destination, .files = review.handover.set_aside, .reason = reason};
    return previous_write_note(stage, &review.handover, err) &&
           take_along(stage, &review.handover.kept, err) &&
           set_aside_in_stage(arena, stage, &rescue, &out->rescued, err) &&
           set_aside_in_stage(arena, stage, &request, &out->set_aside, err) &&
           os_stage_swap(stage, err);
}

bool prefix_replace(Arena *arena, OsStage *stage, const Receipt *receipt, const TreeIndex *next,
                    UserFiles *out, Err *err) {
    Previous previous;
    return previous_open(arena, stage->destination, AUDIT_ALL, receipt->console, &previous, err) &&
           swap_in(arena, stage, receipt, &previous, next, "replace", out, err);
}

bool prefix_roll_back(Arena *arena, const char *prefix, const Receipt *receipt, Console *console,
                      Receipt *restored, UserFiles *out, Err *err) {
    AUTO(os_stage_discard) OsStage stage = {0};
    Inventory current;
    Previous previous;
    TreeIndex next;
    if (!receipt_exists(os_previous_tree(arena, prefix))) {
        err_set(err, ERR_INPUT, "'%s' has no previous installation", prefix);
        return err_hint(err, "only `install --replace` keeps the previous installation; run it "
                             "with the older bundle instead");
    }
    if (!prefix_check_replaceable(arena, prefix, receipt, console, &current, err) ||
        !previous_open(arena, prefix, AUDIT_ALL, receipt->console, &previous, err) ||
        !os_stage_begin(&stage, prefix, OS_STAGE_SWAP, err) ||
        !previous_restore(arena, &previous, &current, &stage, &next, err))
        return false;
    *restored = previous.receipt;
    return swap_in(arena, &stage, receipt, &previous, &next, "rollback", out, err);
}

/* A package that pip installed stays whole, even where a file of it is as the bundle had it. */
static bool is_uninstalled(const TreeEntry *entry) {
    return entry->state == ENTRY_INSTALLED && !entry->is_from_pip;
}

static bool check_can_uninstall(const Inventory *inventory, Err *err) {
    for (size_t i = 0; i < inventory->entries.len; i++) {
        AUTO(arena_free) Arena scratch = {0};
        const TreeEntry *entry = inventory->entries.items[i];
        const char *folder =
            path_parent(&scratch, path_join(&scratch, inventory->root, entry->path));
        if (!is_uninstalled(entry) || os_can_write(folder))
            continue;
        err_set(err, ERR_OTHER, "you have no permission to remove files from '%s'", folder);
        return err_hint(err, "make that folder writable, and try again; nothing was changed");
    }
    return true;
}

static bool set_aside_now(Arena *arena, const char *prefix, const SetAsideRequest *request,
                          SetAside *out, Err *err) {
    AUTO(os_stage_discard) OsStage stage = {0};
    return request->files.len == 0 ||
           (os_stage_begin(&stage, prefix, OS_STAGE_SWAP, err) &&
            set_aside_in_stage(arena, &stage, request, out, err) && os_stage_finish(&stage, err) &&
            set_aside_publish(&stage, out, err));
}

/* Says whether it is gone. A folder that still holds something counts as gone. */
static bool remove_one(const char *path) {
    if (os_lstat(path).kind == OS_DIRECTORY) {
        os_remove_empty_dir(path);
        return true;
    }
    os_remove_file(path);
    return os_lstat(path).kind == OS_MISSING;
}

bool prefix_uninstall(Arena *arena, const char *prefix, const Receipt *receipt, UserFiles *out,
                      Err *err) {
    Previous previous;
    Review review;
    TextList stuck = {0};
    if (!previous_open(arena, prefix, AUDIT_ALL, receipt->console, &previous, err) ||
        !review_trees(arena, prefix, receipt, &previous, NULL, &review, err) ||
        !check_can_uninstall(&review.inventory, err) || !os_check_movable(prefix, err))
        return false;
    const TreeEntries *entries = &review.inventory.entries;
    *out = summarise(arena, &review);
    out->added = files_in_state(arena, entries, ENTRY_ADDED);
    SetAsideRequest rescue = rescue_request(&previous, &review);
    SetAsideRequest request = {.root = prefix,
                               .files = review.handover.set_aside,
                               .reason = "uninstall",
                               .are_leaving = true};
    if (!set_aside_now(arena, prefix, &rescue, &out->rescued, err) ||
        !set_aside_now(arena, prefix, &request, &out->set_aside, err) ||
        !os_remove_previous_tree(prefix, err))
        return false;
    for (size_t i = entries->len; i > 0; i--) {
        const TreeEntry *entry = entries->items[i - 1];
        if (is_uninstalled(entry) && !os_path_within(entry->path, RECEIPT_FOLDER) &&
            !remove_one(path_join(arena, prefix, entry->path)))
            list_add(arena, &stuck, entry->path);
    }
    if (stuck.len > 0) {
        err_set(err, ERR_OTHER, "cannot remove from '%s': %s", prefix,
                msg_join_some(arena, stuck, PATHS_SHOWN, ", "));
        return err_hint(
            err, "close the programs that use them, or check the permissions, and uninstall again");
    }
    os_discard_tree(path_join(arena, prefix, RECEIPT_FOLDER), prefix);
    os_remove_empty_dir(prefix);
    return true;
}
