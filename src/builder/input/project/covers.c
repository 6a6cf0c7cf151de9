#include "builder/input/project/covers.h"

#include "builder/sources/conda/matchspec.h"
#include "builder/sources/pypi/filename.h"
#include "builder/sources/pypi/resolve.h"
#include "core/base/path.h"

Document document_on_trial(const Document *manifest) {
    Document trial = *manifest;
    Request *request = trial.reading.request = ARENA_NEW(manifest->reading.arena, Request, 1);
    request->parts = manifest->reading.request->parts;
    trial.reading.requirements = &request->pip;
    return trial;
}

PlatformSet platforms_named(const TextList *names) {
    PlatformSet set = 0;
    for (size_t i = 0; i < names->len; i++)
        set |= platform_find(names->items[i]) ? platform_bit(platform_find(names->items[i])) : 0;
    return set;
}

/* The locked packages of one platform. */
typedef struct {
    Arena *arena;
    Map conda_by_name, conda_by_project, pip_by_name;
    Python python;
} LockedNames;

typedef struct {
    Requirement requirement;
    const RequestedPackage *requested;
} LockedWheel;

static LockedNames index_locked(Arena *arena, const Request *locked, const Platform *platform) {
    LockedNames names = {.arena = arena, .python.platform = platform};
    Err reported_later;
    for (size_t i = 0; i < locked->conda.len; i++) {
        MatchSpec *spec = ARENA_NEW(arena, MatchSpec, 1);
        if ((locked->conda.items[i].skipped_on & platform_bit(platform)) ||
            !matchspec_parse(arena, str_from(locked->conda.items[i].text), spec, &reported_later))
            continue;
        map_put(arena, &names.conda_by_name, str_from(spec->name), spec);
        map_put(arena, &names.conda_by_project, str_from(project_name(arena, str_from(spec->name))),
                spec);
        if (text_equal(spec->name, "python"))
            names.python.version = spec->version;
    }
    for (size_t i = 0; i < locked->pip.len; i++) {
        LockedWheel *wheel = ARENA_NEW(arena, LockedWheel, 1);
        wheel->requested = &locked->pip.items[i];
        if (!(wheel->requested->skipped_on & platform_bit(platform)) &&
            requested_parse(arena, wheel->requested, &wheel->requirement, &reported_later))
            map_put(arena, &names.pip_by_name, str_from(wheel->requirement.name), wheel);
    }
    return names;
}

static bool covers_conda(const LockedNames *names, const RequestedPackage *wanted) {
    MatchSpec spec;
    Err malformed;
    if (!matchspec_parse(names->arena, str_from(wanted->text), &spec, &malformed))
        return false;
    const MatchSpec *locked = map_get(&names->conda_by_name, str_from(spec.name));
    return str_starts(str_from(spec.name), "__") ||
           (locked && matchspec_admits(&spec, locked->version, locked->build));
}

/* Where the lock has no Python, a requirement with a marker may or may not be in it. */
static bool covers_pip(const LockedNames *names, const RequestedPackage *wanted,
                       const TextList *provided) {
    Requirement requirement;
    Err malformed;
    if (!requested_parse(names->arena, wanted, &requirement, &malformed))
        return false;
    if (requested_is_nameless(wanted) ||
        (requirement.marker &&
         (!names->python.version || !requirement_applies(&requirement, &names->python, ""))))
        return true;
    const LockedWheel *locked = map_get(&names->pip_by_name, str_from(requirement.name));
    if (!locked)
        return list_has(provided, requirement.name) ||
               map_get(&names->conda_by_project, str_from(requirement.name));
    const Version *version = specifier_pin(&locked->requirement.specifier);
    if (wanted->address && path_is_absolute(wanted->address) && locked->requested->address)
        return text_equal(wanted->address, locked->requested->address);
    return !version || specifier_admits(&requirement.specifier, version);
}

bool lock_check_covers(const Document *lock, const Document *trial, PlatformSet locked_for,
                       const TextList *provided, const char *command, Err *err) {
    const Request *wanted = trial->reading.request;
    const RequestedPackages *lists[] = {&wanted->conda, &wanted->pip};
    for (const Platform *platform = platforms; platform < platforms + PLATFORM_COUNT; platform++) {
        AUTO(arena_free) Arena scratch = {0};
        LockedNames names = index_locked(&scratch, lock->reading.request, platform);
        for (size_t list = 0; (locked_for & platform_bit(platform)) && list < COUNT(lists);
             list++) {
            for (const RequestedPackage *one = lists[list]->items; one != VEC_END(lists[list]);
                 one++)
                if (!(one->skipped_on & platform_bit(platform)) &&
                    !(list == 0 ? covers_conda(&names, one) : covers_pip(&names, one, provided)))
                    return fail_stale_lock(lock, command, err,
                                           "%s asks for %s, which it lacks for %s", one->origin,
                                           one->text, platform->name);
        }
    }
    return true;
}
