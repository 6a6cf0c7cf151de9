#include "builder/resolve/conda_provides.h"

#include "builder/sources/conda/contents.h"
#include "builder/sources/conda/lock_entry.h"
#include "builder/sources/fetch.h"
#include "builder/sources/pypi/metadata.h"
#include "core/os/file.h"

static bool scan(Arena *arena, const LockedPackage *package, const char *path, CondaProjects *out,
                 Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Source archive;
    Contents contents;
    if (!os_open_source(&scratch, path, &archive, err) ||
        !contents_open(&scratch, package, archive, &contents, err) ||
        !contents_scan(&scratch, archive, &contents, err))
        return err_wrap(err, "%s", package->file);
    for (size_t i = 0; i < contents.tarballs.len; i++) {
        const ScannedFiles *files = &contents.tarballs.items[i].files;
        for (size_t k = 0; k < files->len; k++) {
            const Scanned *file = &files->items[k];
            const char *name = metadata_value(&scratch, file->content, "Name");
            if (name && is_python_metadata(str_from(file->path)))
                VEC_PUSH(arena, out,
                         (CondaProject){
                             .name = project_name(arena, str_from(name)),
                             .conda_name = package->name,
                             .metadata = {str_copy(arena, file->content), file->content.len}});
        }
    }
    return true;
}

bool conda_projects_find(Arena *arena, const BuilderContext *context,
                         const LockedPackages *packages, Map *seen, CondaProjects *out, Err *err) {
    LockedPackages unseen = {0};
    TextList paths;
    for (size_t i = 0; i < packages->len; i++)
        if (package_needs_python(&packages->items[i]) &&
            !map_get(seen, str_from(packages->items[i].file)))
            VEC_PUSH(arena, &unseen, packages->items[i]);
    if (!fetch_packages(arena, context, &unseen, false, &paths, err))
        return false;
    for (size_t i = 0; i < unseen.len; i++) {
        CondaProjects *list = ARENA_NEW(arena, CondaProjects, 1);
        map_put(arena, seen, str_from(unseen.items[i].file), list);
        if (!scan(arena, &unseen.items[i], paths.items[i], list, err))
            return false;
    }
    *out = (CondaProjects){0};
    for (size_t i = 0; i < packages->len; i++) {
        const CondaProjects *list = map_get(seen, str_from(packages->items[i].file));
        for (size_t k = 0; list && k < list->len; k++)
            VEC_PUSH(arena, out, list->items[k]);
    }
    return true;
}
