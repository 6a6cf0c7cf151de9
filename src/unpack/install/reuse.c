#include "unpack/install/reuse.h"

#include "core/base/path.h"
#include "unpack/install/script_effects.h"
#include "unpack/install/site_packages.h"

bool reuse_fail(const char *prefix, const char *path, Err *err) {
    err_set(err, ERR_INTEGRITY,
            "the update needs '%s' as it was installed in %s, and that is changed or missing", path,
            prefix);
    return err_hint(err, "`repair PREFIX BUNDLE` restores it from the bundle that brought it; or "
                         "install a complete bundle with --replace");
}

/* NULL if the old receipt lacks it. */
static const Digest *installed_hash(const InstallContext *install, const PlanEntry *file) {
    return plan_depends_on_prefix(file) ? map_get(install->old_hashes, str_from(file->path))
                                        : &file->blake2b;
}

/* Where the old tree has it. */
static const char *old_path(Arena *arena, const InstallContext *install, const PlanEntry *file) {
    const UpdateBase *base = &install->bundle->manifest.base;
    for (const FolderMove *move = base->moves.items; move != VEC_END(&base->moves); move++) {
        const char *path = path_moved(arena, file->path, move->to, move->from);
        if (path)
            return path;
    }
    return file->path;
}

static bool is_intact(const InstallContext *install, const PlanEntry *file) {
    AUTO(arena_free) Arena scratch = {0};
    const Digest *expected = installed_hash(install, file);
    return script_effects_match(install->old_script_effects, install->prefix, file->path) ||
           (expected &&
            file_has_hash(path_join(&scratch, install->prefix, old_path(&scratch, install, file)),
                          *expected));
}

static bool copy_file(const InstallContext *install, const PlanEntry *file, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(os_file_close) OsFile old = {0};
    AUTO(os_file_close) OsFile copy = {0};
    OsMode mode = file->executable ? OS_MODE_EXECUTABLE : OS_MODE_PLAIN;
    return os_file_open(&old,
                        path_join(&scratch, install->prefix, old_path(&scratch, install, file)),
                        err) &&
           os_stage_file(install->stage, file->path, mode, &copy, err) &&
           os_file_copy(&old, &copy, err) && os_file_set_time(&copy, (int64_t)file->time, err) &&
           os_file_finish(&copy, err);
}

bool reuse_file(const InstallContext *install, const PlanEntry *file, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const Digest *hash = installed_hash(install, file);
    if (!path_map_get(install->left_out, file->path)) {
        if (!is_intact(install, file))
            return os_keep_going(err) &&
                   (is_bytecode_cache(str_from(file->path)) ||
                    reuse_fail(install->prefix, old_path(&scratch, install, file), err));
        bool was_removed =
            text_equal(map_get(install->old_script_effects, str_from(file->path)), "removed");
        if (install->stage && !was_removed &&
            !link_source_give(install->link_source, install->stage, file) &&
            !copy_file(install, file, err))
            return false;
    }
    if (hash && plan_depends_on_prefix(file))
        receipt_note(install->log, file->path, *hash);
    return true;
}

/* `*file` is NULL at the end. `*is_reused` is the caller's to keep between calls. */
static bool next_reused(const InstallContext *install, PlanReader *reader, bool *is_reused,
                        const PlanEntry **file, Err *err) {
    while (plan_next(reader, file, err)) {
        const PlanEntry *entry = *file;
        if (!entry || (entry->op == PLAN_FILE && *is_reused))
            return true;
        if (entry->op == PLAN_STREAM)
            *is_reused = list_has(&install->bundle->manifest.base.members, entry->stream.member);
    }
    return false;
}

bool reuse_check(const InstallContext *install, Source plan, Err *err) {
    AUTO(plan_reader_free) PlanReader reader = {.lines.source = plan};
    bool is_reused = false;
    for (const PlanEntry *file = NULL; next_reused(install, &reader, &is_reused, &file, err);)
        if (!file || !reuse_file(install, file, err))
            return !file;
    return false;
}

bool reuse_find_pip_changes(Arena *arena, const InstallContext *install, Source plan,
                            const Inventory *inventory, LeftToPip *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(plan_reader_free) PlanReader reader = {.lines.source = plan};
    PathMap unavailable = path_map_new(&scratch, &install->bundle->manifest);
    bool is_reused = false;
    for (const PlanEntry *file = NULL; next_reused(install, &reader, &is_reused, &file, err);) {
        if (!file)
            return pip_changes_find(arena, inventory, plan, &unavailable, out, err);
        const TreeEntry *entry = inventory_find(inventory, old_path(&reader.arena, install, file));
        if (!is_bytecode_cache(str_from(file->path)) &&
            (!entry || (entry->is_from_pip && !is_intact(install, file))))
            path_map_put(&unavailable, file->path, &unavailable);
    }
    return false;
}

static void drop(const InstallContext *install, const PlanEntry *entry) {
    AUTO(arena_free) Arena scratch = {0};
    const char *staged = path_join(&scratch, install->stage->path, entry->path);
    const Digest *hash = map_get(install->old_hashes, str_from(entry->path));
    os_remove_file(staged);
    do
        staged = path_parent(&scratch, staged);
    while (os_remove_empty_dir(staged));
    /* A RECORD was just made without the files that it describes, so the old hash is the right one.
     */
    if (hash && metadata_folder_of(&scratch, entry->path))
        receipt_note(install->log, entry->path, *hash);
}

bool reuse_drop_left_out(const InstallContext *install, Source plan, Err *err) {
    AUTO(plan_reader_free) PlanReader reader = {.lines.source = plan};
    if (install->left_out->map.len == 0)
        return true;
    for (const PlanEntry *entry = NULL; plan_next(&reader, &entry, err);) {
        if (!entry)
            return true;
        if (entry->op != PLAN_STREAM && path_map_get(install->left_out, entry->path))
            drop(install, entry);
    }
    return false;
}
