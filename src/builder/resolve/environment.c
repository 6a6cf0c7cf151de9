#include "builder/resolve/environment.h"

#include "builder/resolve/conda_provides.h"
#include "builder/resolve/select_python.h"
#include "builder/sources/conda/lock_entry.h"
#include "builder/sources/conda/matchspec.h"
#include "builder/sources/pypi/project.h"
#include "core/base/dotted.h"

typedef struct {
    Arena *arena;
    const BuilderContext *context;
    Channels *channels;
    EnvironmentProblem problem; /* its conda requirements grow with each handover */
    CondaSolution solution;
    TextList unsolvable; /* handovers that conda could not meet */
    Map provided_by_file;
    WheelSolution wheels;
} Rounds;

/* The first requirement on the record's package that leaves it out. Without a version, that names
 * one. */
static const RequestedPackage *find_objection(const Rounds *rounds, const char *name,
                                              const Record *record) {
    AUTO(arena_free) Arena scratch = {0};
    const RequestedPackages *requirements = &rounds->problem.conda.requirements;
    for (size_t i = 0; i < requirements->len; i++) {
        MatchSpec spec;
        Err malformed;
        if (str_has(str_from(requirements->items[i].text), name) &&
            matchspec_parse(&scratch, str_from(requirements->items[i].text), &spec, &malformed) &&
            text_equal(spec.name, name) &&
            (record ? !record_matches(record, &spec) : spec.version != NULL))
            return &requirements->items[i];
    }
    return NULL;
}

static const char *exactly(Arena *arena, const char *name, const char *version) {
    return str_format(arena, "%s ==%s", name, version);
}

/* The version in use is never offered, and a handover pins it or rules it out, so the rounds end.
 */
static bool conda_versions(void *self, const char *name, TextList *out, Err *err) {
    Rounds *rounds = self;
    const Record *python = conda_solution_find(&rounds->solution, "python");
    const Record *current = conda_solution_find(&rounds->solution, name);
    const Records *records = NULL;
    if (!channels_find(rounds->channels, name, &records, err))
        return false;
    for (size_t i = 0; i < records->len; i++) {
        const Record *record = &records->items[i];
        if (!list_has(out, record->version) &&
            !(current && text_equal(current->version, record->version)) &&
            record_needs_python(record) && record_fits_python(record, python) &&
            !find_objection(rounds, name, record) &&
            !list_has(&rounds->unsolvable, exactly(rounds->arena, name, record->version)))
            list_add(rounds->arena, out, record->version);
    }
    return true;
}

static bool check_python(const LockedPackage *python, Err *err) {
    if (!python) {
        err_set(err, ERR_UNFIT, "wheels need Python, and the list of conda packages has none");
        return err_hint(err, "add python to the list");
    }
    Str build = str_from(json_get_text(python->record, "build"));
    if (!str_has(build, "pypy") && !str_has(build, "graalpy") &&
        !(str_has(build, "_cp3") && str_ends(build, "t")))
        return true;
    err_set(err, ERR_UNFIT, "wheels can be chosen only for ordinary CPython, not for %s",
            python->file);
    return err_hint(err, "ask for another build of Python, or take every package from conda");
}

static bool resolve_wheels(Rounds *rounds, const LockedPackages *packages, Err *err) {
    WheelProblem problem = rounds->problem.wheels;
    const LockedPackage *python = packages_find(packages, "python");
    if (!check_python(python, err))
        return false;
    problem.python.version = python->version;
    problem.conda_versions = rounds->problem.fixed ? NULL : conda_versions;
    problem.self = rounds;
    if (!python_check_conditions(&rounds->problem.conditions, &problem.python, err) ||
        !conda_projects_find(rounds->arena, rounds->context, packages, &rounds->provided_by_file,
                             &problem.provided, err))
        return false;
    for (size_t i = 0; i < problem.provided.len; i++) {
        const RequestedPackage *requested =
            find_objection(rounds, problem.provided.items[i].conda_name, NULL);
        if (requested)
            problem.provided.items[i].asked_by =
                msg_format(rounds->arena, "%s asks for %s", requested->origin, requested->text);
    }
    return wheels_resolve(rounds->arena, &problem, &rounds->wheels, err) ||
           (err->kind == ERR_UNFIT && err_wrap(err, "choosing wheels"));
}

static bool lock_solution(Rounds *rounds, LockedPackages *packages, Err *err) {
    *packages = (LockedPackages){0};
    for (size_t i = 0; rounds->problem.fixed && i < rounds->problem.fixed->len; i++)
        VEC_PUSH(rounds->arena, packages, rounds->problem.fixed->items[i]);
    for (size_t i = 0; i < rounds->solution.len; i++) {
        LockedPackage package;
        if (!conda_lock_entry(rounds->arena, rounds->context, rounds->solution.items[i], &package,
                              err))
            return false;
        VEC_PUSH(rounds->arena, packages, package);
    }
    return true;
}

static bool hand_over(Rounds *rounds, const CondaHandover *handover, TextList *notes, Err *err) {
    Arena *arena = rounds->arena;
    CondaProblem *conda = &rounds->problem.conda;
    RequestedPackage requested = {.text = exactly(arena, handover->conda_name, handover->version),
                                  .origin = handover->needed_by};
    CondaSolution solution;
    VEC_PUSH(arena, &conda->requirements, requested);
    if (!conda_resolve(arena, rounds->channels, conda, &solution, err)) {
        conda->requirements.len--;
        list_add(arena, &rounds->unsolvable, requested.text);
        return err->kind == ERR_UNFIT;
    }
    rounds->solution = solution;
    if (handover->obstacle)
        list_add(arena, notes,
                 msg_format(arena, "%s %s %s, so conda's package is used", handover->conda_name,
                            handover->version, handover->obstacle));
    return true;
}

static void note_too_new(const Rounds *rounds, TextList *notes) {
    uint64_t limit = rounds->problem.conda.exclude_newer;
    TextList names = {0};
    for (size_t i = 0; limit && i < rounds->solution.len; i++)
        if (rounds->solution.items[i]->timestamp / 1000 > limit)
            list_add(rounds->arena, &names, rounds->solution.items[i]->name);
    if (names.len > 0)
        list_add(rounds->arena, notes,
                 msg_format(rounds->arena,
                            "took a conda build from after the date in exclude-newer for %s, "
                            "because no earlier build fits",
                            list_join(rounds->arena, &names, ", ")));
}

static void finish(Arena *arena, const WheelSolution *wheels, Environment *out) {
    for (size_t i = 0; i < wheels->packages.len; i++)
        VEC_PUSH(arena, &out->packages, wheels->packages.items[i]);
    list_add_all(arena, &out->notes, &wheels->notes);
}

static bool run_rounds(Rounds *rounds, Environment *out, Err *err) {
    const WheelSolution *wheels = &rounds->wheels;
    *out = (Environment){0};
    if (!rounds->problem.fixed && !conda_resolve(rounds->arena, rounds->channels,
                                                 &rounds->problem.conda, &rounds->solution, err))
        return err_wrap(err, "choosing conda packages");
    do {
        for (size_t i = 0; i < wheels->handovers.len; i++)
            if (!hand_over(rounds, &wheels->handovers.items[i], &out->notes, err))
                return false;
        if (!lock_solution(rounds, &out->packages, err) ||
            (rounds->problem.wheels.requirements.len > 0 &&
             !resolve_wheels(rounds, &out->packages, err)))
            return false;
    } while (wheels->handovers.len > 0);
    const LockedPackage *python = packages_find(&out->packages, "python");
    out->python = python ? python->version : NULL;
    note_too_new(rounds, &out->notes);
    finish(rounds->arena, wheels, out);
    return true;
}

/* conda's pip brings setuptools and wheel, which a user's pins or hashes may rule out. */
static EnvironmentProblem with_pip_from_index(Arena *arena, const EnvironmentProblem *problem) {
    EnvironmentProblem changed = *problem;
    changed.conda.without_pip = true;
    changed.conda.requirements = changed.wheels.requirements = (RequestedPackages){0};
    RequestedPackage pip = {.text = "pip", .origin = "Python"};
    for (size_t i = 0; i < problem->conda.requirements.len; i++) {
        RequestedPackage requested = problem->conda.requirements.items[i];
        MatchSpec spec;
        Err malformed;
        if (matchspec_parse(arena, str_from(requested.text), &spec, &malformed) &&
            text_equal(spec.name, "pip"))
            pip = (RequestedPackage){.text = matchspec_for_pip(arena, "pip", &spec),
                                     .origin = requested.origin};
        else
            VEC_PUSH(arena, &changed.conda.requirements, requested);
    }
    requested_add_all(arena, &changed.wheels.requirements, &problem->wheels.requirements);
    VEC_PUSH(arena, &changed.wheels.requirements, pip);
    changed.wheels.policy.require_hashes = false;
    return changed;
}

bool environment_resolve(Arena *arena, const BuilderContext *context, Channels *channels,
                         const EnvironmentProblem *problem, Environment *out, Err *err) {
    Rounds first = {.arena = arena, .context = context, .channels = channels, .problem = *problem};
    Environment other;
    bool solved = run_rounds(&first, out, err);
    bool is_in_the_way = solved ? first.wheels.passed_over_hash
                                : err->kind == ERR_UNFIT && first.wheels.limits_provided;
    if (!is_in_the_way || !conda_solution_find(&first.solution, "pip"))
        return solved;
    Rounds second = {.arena = arena,
                     .context = context,
                     .channels = channels,
                     .problem = with_pip_from_index(arena, problem),
                     .provided_by_file = first.provided_by_file};
    if (!run_rounds(&second, &other, err))
        return solved && err->kind == ERR_UNFIT;
    *out = other;
    return true;
}

/* The oldest release of the series that every wheel accepts. */
static const char *oldest_admitted(Arena *arena, Python python, const TextList *requirements) {
    const char *series = dotted_series(arena, python.version);
    unsigned patch = 0;
    for (size_t i = 0; i < requirements->len && patch < 99;) {
        python.version = str_format(arena, "%s.%u", series, patch);
        if (python_is_admitted(&python, requirements->items[i]))
            i++;
        else
            patch++;
    }
    return patch ? str_format(arena, "%s.%u", series, patch) : series;
}

bool environment_of_wheels(Arena *arena, const EnvironmentProblem *problem, Environment *out,
                           Err *err) {
    WheelProblem wheels = problem->wheels;
    WheelSolution solution;
    const char *named = wheels.python.version;
    wheels.any_patch = dotted_parts(named) < 3;
    wheels.python.version = python_full_version(arena, named);
    if (!python_check_conditions(&problem->conditions, &wheels.python, err))
        return false;
    if (!wheels_resolve(arena, &wheels, &solution, err))
        return err->kind == ERR_UNFIT && err_wrap(err, "choosing wheels");
    *out = (Environment){.python = wheels.any_patch ? oldest_admitted(arena, wheels.python,
                                                                      &solution.requires_python)
                                                    : named};
    finish(arena, &solution, out);
    return true;
}
