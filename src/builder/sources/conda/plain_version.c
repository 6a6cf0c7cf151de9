#include "builder/sources/conda/matchspec.h"
#include "builder/sources/conda/version.h"

const char *matchspec_plain_version(Arena *arena, const MatchSpec *spec) {
    Str version = str_from(spec->version);
    if (!str_eat(&version, "=="))
        str_eat(&version, "=");
    if (!str_eat_end(&version, ".*"))
        str_eat_end(&version, "*");
    return conda_version_valid(version) ? str_copy(arena, version) : NULL;
}

const char *matchspec_for_pip(Arena *arena, const char *name, const MatchSpec *spec) {
    Str others, last = str_from(spec->version);
    if (str_has(last, "|")) /* pip has no "or" */
        str_cut_last(last, '|', &others, &last);
    const char *plain = matchspec_plain_version(arena, &(MatchSpec){.version = last.ptr});
    if (plain)
        return str_format(arena, "%s==%s.*", name, plain);
    return str_format(arena, "%s%s", name, str_is(last, "*") ? "" : last.ptr);
}
