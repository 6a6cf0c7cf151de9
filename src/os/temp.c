/* Files that appear whole. */
#include "os/access.h"
#include "os/platform.h"

#include <stdlib.h>

#define TEMP_ROLE "partial"

bool os_temp_open(OsTemp *temp, const char *path, OsMode mode, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    OsKind existing = os_stat(path).kind;
    if (existing == OS_DIRECTORY || existing == OS_SPECIAL) {
        err_set(err, ERR_INPUT, "cannot write '%s': it is a %s", path,
                existing == OS_DIRECTORY ? "folder" : "device or pipe");
        return err_hint(err, "give the name of a file");
    }
    siblings_remove_abandoned(path, TEMP_ROLE);
    const char *temporary = sibling_new(&scratch, path, TEMP_ROLE);
    bool keeps_access = existing == OS_FILE && mode != OS_MODE_SECRET;
    /* Nobody may open it before it has that access. */
    OsMode first = keeps_access && mode == OS_MODE_PLAIN ? OS_MODE_SECRET : mode;
    if (!platform_create_held(&temp->file, temporary, path, first, err))
        return false;
    if (keeps_access)
        os_copy_access(os_absolute_path(&scratch, path), temporary);
    temp->temporary = owned_copy(temporary);
    temp->final = owned_copy(path);
    return true;
}

bool os_temp_commit(OsTemp *temp, Err *err) {
    return os_file_sync(&temp->file, err) && os_replace(temp->temporary, temp->final, err) &&
           os_file_finish(&temp->file, err);
}

bool os_temp_commit_new(OsTemp *temp, Err *err) {
    if (!os_file_sync(&temp->file, err))
        return false;
    if (platform_hard_link(temp->temporary, temp->final))
        return os_file_finish(&temp->file, err);
    if (os_lstat(temp->final).kind != OS_MISSING)
        return err_set(err, ERR_INPUT, "'%s' exists already", temp->final);
    return os_temp_commit(temp, err); /* a file system without hard links */
}

void os_temp_discard(OsTemp *temp) {
    os_file_close(&temp->file);
    if (temp->temporary)
        os_remove_file(temp->temporary);
    free(temp->temporary);
    free(temp->final);
    *temp = (OsTemp){0};
}

bool os_write_file(const char *path, Str bytes, OsMode mode, Err *err) {
    AUTO(os_temp_discard) OsTemp temp = {0};
    return os_temp_open(&temp, path, mode, err) && os_file_write(&temp.file, bytes, err) &&
           os_temp_commit(&temp, err);
}
