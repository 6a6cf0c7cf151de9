#include "unpack/install/scripts.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/os/access.h"
#include "core/os/child.h"
#include "core/os/process.h"
#include "core/os/swap.h"
#include "unpack/install/inventory.h"
#include "unpack/install/launch.h"
#include "unpack/install/script_effects.h"
#include "unpack/install/set_aside.h"

#include <inttypes.h>

#define OUTPUT_BYTES_SHOWN 1500

static void show_messages(Arena *arena, const char *root, Console *console) {
    const char *path = path_join(arena, root, ".messages.txt");
    Str text;
    Err absent;
    if (os_read_file(arena, path, MIB, &text, &absent) && str_trim(text).len > 0)
        console_note(console, "%s", text_make_utf8(arena, str_trim(text)));
    os_remove_file(path);
}

static bool run_one(const char *prefix, const Manifest *manifest, const LinkScript *script,
                    Console *console, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *root = path_join(&scratch, prefix, script->folder);
    OsCommand command = {.inherits = true};
    OsOutcome outcome;
    console_status(console, "Running %s", script->path);
    os_set_env("PREFIX", launch_path(&scratch, manifest, root));
    os_set_env("ROOT_PREFIX", launch_path(&scratch, manifest, prefix));
    os_set_env("PKG_NAME", script->name);
    os_set_env("PKG_VERSION", script->version);
    os_set_env("PKG_BUILDNUM", str_format(&scratch, "%" PRIu64, script->build_number));
    if (!launch_script_command(&scratch, prefix, manifest,
                               path_join(&scratch, prefix, script->path), &command.argv, err) ||
        !os_run(&scratch, &command, &outcome, err))
        return false;
    show_messages(&scratch, root, console);
    if (outcome.succeeded)
        return true;
    Str output = str_trim(outcome.output);
    err_set(err, ERR_OTHER, "the script %s of %s %s failed%s%s", script->path, script->name,
            script->version, output.len > 0 ? ":\n" : "",
            text_make_utf8(&scratch,
                           str_skip(output, output.len - MIN(output.len, OUTPUT_BYTES_SHOWN))));
    return err_hint(err, "the prefix is as it was before. Remove the cause and install again, or "
                         "add --no-scripts to install without any script");
}

/* What the tree took along from the one that it replaced is still there. */
static bool has_original(const char *root, const char *prefix, const TreeEntry *entry) {
    AUTO(arena_free) Arena scratch = {0};
    const char *own = path_join(&scratch, root, entry->path),
               *live = path_join(&scratch, prefix, entry->path);
    OsStat stat = os_lstat(own), original = os_lstat(live);
    if (os_path_within(entry->path, SET_ASIDE_FOLDER) && original.kind == OS_MISSING)
        return stat.time <= os_lstat(path_join(&scratch, root, RECEIPT_FOLDER)).time;
    if (entry->kind == OS_LINK)
        return text_equal(os_read_link(&scratch, own), os_read_link(&scratch, live));
    return os_same_file(own, live) || (stat.size == original.size && stat.time == original.time &&
                                       stat.nanoseconds == original.nanoseconds);
}

static bool clear_withdrawn(const char *prefix, Console *console, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *root = os_withdrawn_tree(&scratch, prefix), *saved = NULL;
    Receipt receipt;
    Inventory inventory;
    if (!receipt_read(&scratch, root, &receipt, err) ||
        !inventory_take(&scratch, root, &receipt, AUDIT_ALL, &inventory, err) ||
        !inventory_check(&inventory, err))
        return false;
    for (size_t i = 0; i < inventory.entries.len; i++) {
        const TreeEntry *entry = inventory.entries.items[i];
        if (entry->state == ENTRY_INSTALLED || entry->kind == OS_DIRECTORY ||
            is_bytecode_cache(str_from(entry->path)) || has_original(root, prefix, entry))
            continue;
        for (unsigned number = 1; !saved; number++) {
            saved = str_format(&scratch, "%s." SET_ASIDE_FOLDER "-%u", prefix, number);
            saved = os_lstat(saved).kind == OS_MISSING ? saved : NULL;
        }
        const char *to = path_join(&scratch, saved, entry->path);
        if (!os_make_dirs(path_parent(&scratch, to), err) ||
            !os_replace(path_join(&scratch, root, entry->path), to, err))
            return false;
    }
    if (saved)
        console_warn(
            console,
            "files that you or a script wrote into the unfinished installation are now in %s",
            saved);
    os_discard_tree(root, prefix);
    return true;
}

bool scripts_run(const char *prefix, const Manifest *manifest, Console *console, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    TreeSnapshot before;
    Err later;
    bool has_begun = script_effects_begin(&scratch, prefix, manifest, &before, err),
         is_done = has_begun;
    os_create_like(prefix);
    for (size_t i = 0; is_done && i < manifest->scripts.len; i++)
        is_done = run_one(prefix, manifest, &manifest->scripts.items[i], console, err);
    bool is_recorded = has_begun && script_effects_record(prefix, &before, is_done ? err : &later);
    if (is_done && is_recorded && os_trial_accept(prefix, err))
        return true;
    if (!os_trial_withdraw(prefix, &later))
        return err_hint(
            err, "%s; the next command on this prefix tries again to put back what was there",
            later.text);
    if (!clear_withdrawn(prefix, console, &later) && !os_interrupted())
        console_warn(console, "%s", later.text);
    return false;
}

void scripts_recover(const char *prefix, Console *console) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(os_tree_unlock) OsTreeLock tree_lock = {0};
    Err err;
    if (os_lstat(os_withdrawn_tree(&scratch, prefix)).kind != OS_DIRECTORY ||
        !os_tree_lock(&tree_lock, prefix, &err))
        return;
    console_warn(console,
                 "an installation in %s was stopped during its scripts, and has been undone",
                 prefix);
    if (!clear_withdrawn(prefix, console, &err))
        console_warn(console, "%s", err.text);
}
