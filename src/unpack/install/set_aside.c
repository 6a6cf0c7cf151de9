#include "unpack/install/set_aside.h"

#include "core/base/path.h"

#include <inttypes.h>

bool set_aside_check(const char *prefix, const TreeIndex *next, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *folder = path_join(&scratch, prefix, SET_ASIDE_FOLDER);
    OsKind kind = os_lstat(folder).kind;
    if (next && tree_index_blocks(next, SET_ASIDE_FOLDER "/file")) {
        err_set(err, ERR_INPUT,
                "the new environment has a file '%s', where your changed files must be saved",
                folder);
        return err_hint(err, "install it in a new prefix; nothing was changed");
    }
    if (kind == OS_MISSING || kind == OS_DIRECTORY)
        return true;
    err_set(err, ERR_INPUT, "'%s' is not a folder, and your changed files must be saved there",
            folder);
    return err_hint(err, "rename it, and try again; nothing was changed");
}

static uint64_t last_number(Arena *arena, const char *root) {
    TextList names = {0};
    uint64_t last = 0;
    Err missing;
    if (!os_list_dir(arena, path_join(arena, root, SET_ASIDE_FOLDER), &names, &missing))
        return 0;
    for (size_t i = 0; i < names.len; i++) {
        Str name = str_from(names.items[i]);
        uint64_t number = 0;
        if (str_to_u64(str_take_while(&name, is_digit), &number) && number < UINT32_MAX)
            last = MAX(last, number);
    }
    return last;
}

/* The folders keep their access too: one of them may be all that keeps a file private. */
static bool take_parents(OsStage *stage, const char *root, const char *folder, const char *path,
                         Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *above = str_copy(&scratch, (Str){path, (size_t)(slash - path)});
        const char *to = path_join(&scratch, folder, above);
        if (!map_get(&stage->origins, str_from(to)) &&
            !os_stage_take(stage, path_join(&scratch, root, above), to, err))
            return false;
    }
    return true;
}

bool set_aside_in_stage(Arena *arena, OsStage *stage, const SetAsideRequest *request, SetAside *out,
                        Err *err) {
    if (request->files.len == 0)
        return true;
    uint64_t last = MAX(last_number(arena, stage->destination), last_number(arena, stage->path));
    out->folder = str_format(arena, SET_ASIDE_FOLDER "/%" PRIu64 "-%s", last + 1, request->reason);
    if (!os_stage_take(stage, request->root, out->folder, err))
        return false;
    for (size_t i = 0; i < request->files.len; i++) {
        AUTO(arena_free) Arena scratch = {0};
        const TreeEntry *file = request->files.items[i];
        const char *from = path_join(&scratch, request->root, file->path);
        const char *to = path_join(&scratch, out->folder, file->path);
        bool may_share = request->are_leaving && file->state != ENTRY_INSTALLED;
        if (!take_parents(stage, request->root, out->folder, file->path, err) ||
            !(may_share ? os_stage_take : os_stage_copy)(stage, from, to, err))
            return false;
    }
    return true;
}

bool set_aside_publish(const OsStage *stage, const SetAside *aside, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    bool is_first =
        os_lstat(path_join(&scratch, stage->destination, SET_ASIDE_FOLDER)).kind == OS_MISSING;
    const char *moved = is_first ? SET_ASIDE_FOLDER : aside->folder;
    return !aside->folder || os_replace(path_join(&scratch, stage->path, moved),
                                        path_join(&scratch, stage->destination, moved), err);
}
