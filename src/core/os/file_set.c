/* The old files wait in a folder, which is the journal: for as long as it has its name, the commit
 * is to be undone. Once they are all in it, a list there names the new files. */
#include "core/os/file_set.h"

#include "core/base/path.h"
#include "core/os/platform.h"
#include "core/os/swap.h"

#define JOURNAL_ROLE "replaced"
#define LIST_NAME ".new-files"

static bool undo(const char *name, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *folder = path_parent(&scratch, name);
    const char *journal = sibling_named(&scratch, name, JOURNAL_ROLE);
    const char *list = path_join(&scratch, journal, LIST_NAME);
    Str own_name = str_from(path_name(name)), added;
    const char *family = str_copy(&scratch, str_take_until(&own_name, "."));
    TextList old = {0};
    if (os_lstat(journal).kind != OS_DIRECTORY)
        return true;
    if (os_lstat(list).kind == OS_FILE) {
        if (!os_read_file(&scratch, list, MIB, &added, err))
            return false;
        for (Str file; str_next(&added, '/', &file);)
            if (str_starts(file, family)) /* the journal may come from another machine */
                os_remove_file(path_join(&scratch, folder, str_copy(&scratch, file)));
        os_remove_file(list);
    }
    if (!os_list_dir(&scratch, journal, &old, err))
        return false;
    for (size_t i = 0; i < old.len; i++)
        if (!str_starts(str_from(old.items[i]), "." LIST_NAME) &&
            !os_replace(path_join(&scratch, journal, old.items[i]),
                        path_join(&scratch, folder, old.items[i]), err))
            return false;
    os_remove_tree(journal);
    return true;
}

static bool move_to_journal(const char *journal, const char *path, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    return os_lstat(path).kind == OS_MISSING ||
           os_replace(path, path_join(&scratch, journal, path_name(path)), err);
}

static bool exchange(const OsFileSet *set, const char *journal, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf list = {0};
    if (!os_make_dirs(journal, err))
        return false;
    for (size_t i = set->files.len; i > 0; i--) {
        buf_format(&list, "%s/", path_name(set->files.items[i - 1]->final));
        if (!move_to_journal(journal, set->files.items[i - 1]->final, err))
            return false;
    }
    for (size_t i = 0; i < set->obsolete.len; i++)
        if (!move_to_journal(journal, set->obsolete.items[i], err))
            return false;
    if (!os_write_file(path_join(&scratch, journal, LIST_NAME), buf_str(&list), OS_MODE_PLAIN, err))
        return false;
    for (size_t i = 0; i < set->files.len; i++)
        if (!os_temp_commit(set->files.items[i], err))
            return false;
    os_discard_tree(journal, set->name);
    return os_lstat(journal).kind == OS_MISSING || platform_fail(err, N_("cannot remove"), journal);
}

bool os_file_set_commit(const OsFileSet *set, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(os_tree_unlock) OsTreeLock tree_lock = {0};
    const char *journal = sibling_named(&scratch, set->name, JOURNAL_ROLE);
    Err second;
    if (set->files.len == 1 && set->obsolete.len == 0)
        return os_temp_commit(set->files.items[0], err);
    for (size_t i = 0; i < set->files.len; i++)
        if (!os_file_sync(&set->files.items[i]->file, err))
            return false;
    if (!os_tree_lock(&tree_lock, set->name, err) || !undo(set->name, err))
        return false;
    siblings_remove_abandoned(set->name, STAGE_ROLE);
    if (exchange(set, journal, err))
        return true;
    return !undo(set->name, &second) &&
           err_hint(err, "the earlier files are in '%s'; the next command on them puts them back",
                    journal);
}

void os_file_set_recover(const char *name) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(os_tree_unlock) OsTreeLock tree_lock = {0};
    Err ignored;
    if (os_lstat(sibling_named(&scratch, name, JOURNAL_ROLE)).kind == OS_DIRECTORY &&
        os_tree_lock(&tree_lock, name, &ignored))
        undo(name, &ignored);
}
