#include "builder/cache/cache_usage.h"

#include "core/base/path.h"
#include "core/base/timestamp.h"
#include "core/os/dir.h"

static void measure(const char *path, Usage *usage) {
    AUTO(arena_free) Arena scratch = {0};
    OsStat stat = os_lstat(path);
    TextList names = {0};
    Err vanished;
    if (stat.kind != OS_DIRECTORY) {
        usage->files++;
        usage->bytes += stat.size;
    } else if (os_list_dir(&scratch, path, &names, &vanished)) {
        for (size_t i = 0; i < names.len; i++)
            measure(path_join(&scratch, path, names.items[i]), usage);
    }
}

static bool is_stale(const Pruning *pruning, const char *folder, const char *path) {
    AUTO(os_file_close) OsFile held = {0};
    Err unreadable;
    /* A build that is running has no lock on its folder, and may be silent for hours. */
    uint64_t least =
        MAX(pruning->unused_seconds, text_equal(folder, CACHE_WORK) ? SECONDS_PER_DAY : 0);
    if (os_lstat(path).age < least || map_get(&pruning->kept, str_from(path_name(path))))
        return false;
    return !text_equal(folder, CACHE_PARTIAL) ||
           (os_file_open_locked(&held, path, false, &unreadable) && os_file_is_open(&held));
}

bool cache_survey(const Cache *cache, const Pruning *pruning, Usage *left, Usage *removed,
                  Err *err) {
    static const char *const folders[] = {CACHE_FILES,    CACHE_PARTIAL, CACHE_ENTRIES,
                                          CACHE_LISTINGS, CACHE_WORK,    CACHE_LOGS};
    *left = *removed = (Usage){0};
    for (size_t i = 0; i < COUNT(folders); i++) {
        AUTO(arena_free) Arena scratch = {0};
        const char *folder = path_join(&scratch, cache->folder, folders[i]);
        TextList names = {0};
        if (os_stat(folder).kind == OS_DIRECTORY && !os_list_dir(&scratch, folder, &names, err))
            return false;
        for (size_t k = 0; k < names.len; k++) {
            const char *path = path_join(&scratch, folder, names.items[k]);
            Str name = str_from(names.items[k]);
            if (!digest_parse(name, &(Digest){{0}}) && !str_starts(name, CACHE_OWN_PREFIX))
                continue;
            bool goes = pruning && is_stale(pruning, folders[i], path);
            measure(path, goes ? removed : left);
            if (!goes || pruning->dry_run)
                continue;
            os_remove_tree(path);
            if (os_lstat(path).kind != OS_MISSING) {
                err_set(err, ERR_OTHER, "cannot remove '%s'", path);
                return err_hint(err, "check the permissions");
            }
        }
    }
    return true;
}
