#include "builder/sources/pypi/filename.h"

#include "core/base/path.h"

/* Takes the project's name, in any spelling, and the dash after it. */
static bool eat_project(Str *file, const char *project) {
    for (; *project; project++) {
        size_t taken = *project != '-' && file->len > 0 && to_lower(file->ptr[0]) == *project;
        while (*project == '-' && taken < file->len && is_one_of(file->ptr[taken], "-_."))
            taken++;
        if (taken == 0)
            return false;
        *file = str_skip(*file, taken);
    }
    return str_eat(file, "-");
}

bool filename_parse(Arena *arena, const char *file, const char *project, FileName *out) {
    static const char *const archives[] = {".tar.gz", ".zip", ".tar.bz2", ".tgz", ".tar.xz"};
    Str rest = str_from(file);
    *out = (FileName){0};
    if (!eat_project(&rest, project) || !path_is_plain_name(file))
        return false;
    out->is_wheel = wheel_name_parse(str_from(file), &out->wheel);
    if (out->is_wheel) {
        Str version = out->wheel.version;
        return version.ptr == rest.ptr &&
               version_parse(str_has(version, "_") ? str_from(str_replace(arena, version, "_", "-"))
                                                   : version,
                             &out->version);
    }
    for (size_t i = 0; i < COUNT(archives); i++)
        if (str_eat_end(&rest, archives[i]))
            return version_parse(rest, &out->version);
    return false;
}
