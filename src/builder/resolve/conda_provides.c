#include "builder/resolve/conda_provides.h"

#include "builder/sources/conda/contents.h"
#include "builder/sources/conda/lock_entry.h"
#include "builder/sources/fetch.h"
#include "builder/sources/pypi/metadata.h"
#include "core/os/file.h"

static bool scan(Arena *arena, const Pin *pin, const char *path, ProvidedList *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Source package;
    Contents contents;
    if (!os_open_source(&scratch, path, &package, err) ||
        !contents_open(&scratch, pin, package, &contents, err) ||
        !contents_scan(&scratch, package, &contents, err))
        return err_wrap(err, "%s", pin->file);
    for (size_t i = 0; i < contents.tarballs.len; i++) {
        const ScannedFiles *files = &contents.tarballs.items[i].files;
        for (size_t k = 0; k < files->len; k++) {
            const Scanned *file = &files->items[k];
            const char *name = metadata_value(&scratch, file->content, "Name");
            if (name && is_python_metadata(str_from(file->path)))
                VEC_PUSH(arena, out,
                         (Provided){project_name(arena, str_from(name)),
                                    pin->name,
                                    {str_copy(arena, file->content), file->content.len}});
        }
    }
    return true;
}

bool provided_find(Arena *arena, const Network *network, const Pins *pins, Map *seen,
                   ProvidedList *out, Err *err) {
    Pins unseen = {0};
    TextList paths;
    for (size_t i = 0; i < pins->len; i++)
        if (pin_needs_python(&pins->items[i]) && !map_get(seen, str_from(pins->items[i].file)))
            VEC_PUSH(arena, &unseen, pins->items[i]);
    if (!fetch_pins(arena, network, &unseen, false, &paths, err))
        return false;
    for (size_t i = 0; i < unseen.len; i++) {
        ProvidedList *list = ARENA_NEW(arena, ProvidedList, 1);
        map_put(arena, seen, str_from(unseen.items[i].file), list);
        if (!scan(arena, &unseen.items[i], paths.items[i], list, err))
            return false;
    }
    *out = (ProvidedList){0};
    for (size_t i = 0; i < pins->len; i++) {
        const ProvidedList *list = map_get(seen, str_from(pins->items[i].file));
        for (size_t k = 0; list && k < list->len; k++)
            VEC_PUSH(arena, out, list->items[k]);
    }
    return true;
}
