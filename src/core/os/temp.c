/* Files that appear whole. */
#include "core/os/access.h"
#include "core/os/platform.h"
#include "core/os/process.h"

#include <stdlib.h>

#define TEMP_ROLE "partial"

static bool open_temp(OsTemp *temp, const char *path, OsMode mode, const char *model, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    OsKind existing = os_stat(path).kind;
    if (existing == OS_DIRECTORY) {
        err_set(err, ERR_INPUT, "cannot write '%s': it is a folder", path);
        return err_hint(err, "give the name of a file");
    }
    temp->final = owned_copy(path);
    if (existing == OS_SPECIAL)
        return os_file_open_scratch(&temp->file, os_env("TMPDIR") ? os_env("TMPDIR") : "/tmp", err);
    siblings_remove_abandoned(path, TEMP_ROLE);
    const char *temporary = sibling_new(&scratch, path, TEMP_ROLE);
    if (existing == OS_FILE && mode != OS_MODE_SECRET)
        model = path;
    /* Nobody may open it before it has the model's access. */
    OsMode first = model && mode == OS_MODE_PLAIN ? OS_MODE_SECRET : mode;
    if (!platform_create_held(&temp->file, temporary, path, first, err))
        return false;
    if (model)
        os_copy_access(os_absolute_path(&scratch, model), temporary);
    temp->temporary = owned_copy(temporary);
    return true;
}

bool os_temp_open(OsTemp *temp, const char *path, OsMode mode, Err *err) {
    return open_temp(temp, path, mode, NULL, err);
}

bool os_temp_open_like(OsTemp *temp, const char *path, const char *model, Err *err) {
    return open_temp(temp, path, OS_MODE_PLAIN, model, err);
}

static bool copy_into_device(OsTemp *temp, Err *err) {
    AUTO(os_file_close) OsFile device = {0};
    Source content;
    return platform_open_device(&device, temp->final, err) &&
           os_file_source(&temp->file, &content, err) &&
           source_copy(content, os_file_sink(&device), err) && os_file_finish(&device, err);
}

bool os_temp_commit(OsTemp *temp, Err *err) {
    if (!temp->temporary)
        return copy_into_device(temp, err);
    return os_file_sync(&temp->file, err) && os_replace(temp->temporary, temp->final, err) &&
           os_file_finish(&temp->file, err);
}

bool os_temp_commit_new(OsTemp *temp, Err *err) {
    if (!os_file_sync(&temp->file, err))
        return false;
    if (temp->temporary && platform_hard_link(temp->temporary, temp->final))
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
