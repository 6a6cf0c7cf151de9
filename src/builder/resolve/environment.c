#include "builder/resolve/environment.h"

#include "builder/resolve/conda_provides.h"
#include "builder/resolve/select_python.h"
#include "builder/sources/conda/lock_entry.h"
#include "builder/sources/conda/matchspec.h"
#include "builder/sources/pypi/project.h"
#include "core/base/dotted.h"

typedef struct {
    Arena *arena;
    const Network *network;
    Channels *channels;
    EnvironmentProblem problem; /* its conda wants grow with each handover */
    CondaSolution solution;
    TextList unsolvable; /* handovers that conda could not meet */
    Map provided_by_file;
    WheelSolution wheels;
} Rounds;

/* The first want on the record's package that leaves it out. Without a version, that names one. */
static const Want *find_objection(const Rounds *rounds, const char *name, const Record *record) {
    AUTO(arena_free) Arena scratch = {0};
    const Wants *wants = &rounds->problem.conda.wants;
    for (size_t i = 0; i < wants->len; i++) {
        MatchSpec spec;
        Err malformed;
        if (str_has(str_from(wants->items[i].text), name) &&
            matchspec_parse(&scratch, str_from(wants->items[i].text), &spec, &malformed) &&
            text_equal(spec.name, name) &&
            (record ? !matchspec_admits(&spec, record->version, record->build)
                    : spec.version != NULL))
            return &wants->items[i];
    }
    return NULL;
}

static const char *exactly(Arena *arena, const char *name, const char *version) {
    return str_format(arena, "%s ==%s", name, version);
}

/* The version in use is never offered, and a handover pins it or rules it out, so the rounds end.
 */
static bool conda_versions(void *context, const char *name, TextList *out, Err *err) {
    Rounds *rounds = context;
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

static bool check_python(const Pin *python, Err *err) {
    if (!python) {
        err_set(err, ERR_UNFIT, "wheels need Python, and the list of conda packages has none");
        return err_hint(err, "add it to the list");
    }
    Str build = str_from(json_get_text(python->record, "build"));
    if (!str_has(build, "pypy") && !str_has(build, "graalpy") &&
        !(str_has(build, "_cp3") && str_ends(build, "t")))
        return true;
    err_set(err, ERR_UNFIT, "wheels can be chosen only for ordinary CPython, not for %s",
            python->file);
    return err_hint(err, "ask for another build of Python, or take every package from conda");
}

static bool resolve_wheels(Rounds *rounds, const Pins *pins, Err *err) {
    WheelProblem problem = rounds->problem.wheels;
    const Pin *python = pins_find(pins, "python");
    if (!check_python(python, err))
        return false;
    problem.python.version = python->version;
    problem.conda_versions = rounds->problem.fixed ? NULL : conda_versions;
    problem.context = rounds;
    if (!fit_check_conditions(&rounds->problem.conditions, &problem.python, err) ||
        !provided_find(rounds->arena, rounds->network, pins, &rounds->provided_by_file,
                       &problem.provided, err))
        return false;
    for (size_t i = 0; i < problem.provided.len; i++) {
        const Want *want = find_objection(rounds, problem.provided.items[i].conda_name, NULL);
        if (want)
            problem.provided.items[i].asked_by =
                str_format(rounds->arena, "%s asks for %s", want->origin, want->text);
    }
    return wheels_resolve(rounds->arena, &problem, &rounds->wheels, err) ||
           (err->kind == ERR_UNFIT && err_wrap(err, "choosing wheels"));
}

static bool pin_solution(Rounds *rounds, Pins *pins, Err *err) {
    *pins = (Pins){0};
    for (size_t i = 0; rounds->problem.fixed && i < rounds->problem.fixed->len; i++)
        VEC_PUSH(rounds->arena, pins, rounds->problem.fixed->items[i]);
    for (size_t i = 0; i < rounds->solution.len; i++) {
        Pin pin;
        if (!conda_pin(rounds->arena, rounds->network, rounds->solution.items[i], &pin, err))
            return false;
        VEC_PUSH(rounds->arena, pins, pin);
    }
    return true;
}

static bool hand_over(Rounds *rounds, const Handover *handover, TextList *notes, Err *err) {
    Arena *arena = rounds->arena;
    CondaProblem *conda = &rounds->problem.conda;
    Want want = {exactly(arena, handover->conda_name, handover->version), handover->needed_by};
    CondaSolution solution;
    VEC_PUSH(arena, &conda->wants, want);
    if (!conda_resolve(arena, rounds->channels, conda, &solution, err)) {
        conda->wants.len--;
        list_add(arena, &rounds->unsolvable, want.text);
        return err->kind == ERR_UNFIT;
    }
    rounds->solution = solution;
    if (handover->obstacle)
        list_add(arena, notes,
                 str_format(arena, "%s %s %s, so conda's package is taken", handover->conda_name,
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
        list_add(
            rounds->arena, notes,
            str_format(
                rounds->arena,
                "conda's %s %s built after the date in exclude-newer, for no earlier build fits",
                list_join(rounds->arena, &names, ", "), names.len > 1 ? "were" : "was"));
}

static void finish(Arena *arena, const WheelSolution *wheels, Environment *out) {
    for (size_t i = 0; i < wheels->pins.len; i++)
        VEC_PUSH(arena, &out->pins, wheels->pins.items[i]);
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
        if (!pin_solution(rounds, &out->pins, err) ||
            (rounds->problem.wheels.wants.len > 0 && !resolve_wheels(rounds, &out->pins, err)))
            return false;
    } while (wheels->handovers.len > 0);
    const Pin *python = pins_find(&out->pins, "python");
    out->python = python ? python->version : NULL;
    note_too_new(rounds, &out->notes);
    finish(rounds->arena, wheels, out);
    return true;
}

/* conda's pip brings setuptools and wheel, which a user's pins or hashes may rule out. */
static EnvironmentProblem with_pip_from_index(Arena *arena, const EnvironmentProblem *problem) {
    EnvironmentProblem changed = *problem;
    changed.conda.without_pip = true;
    changed.conda.wants = changed.wheels.wants = (Wants){0};
    Want pip = {"pip", "Python"};
    for (size_t i = 0; i < problem->conda.wants.len; i++) {
        Want want = problem->conda.wants.items[i];
        MatchSpec spec;
        Err malformed;
        if (matchspec_parse(arena, str_from(want.text), &spec, &malformed) &&
            text_equal(spec.name, "pip"))
            pip = (Want){matchspec_for_pip(arena, "pip", &spec), want.origin};
        else
            VEC_PUSH(arena, &changed.conda.wants, want);
    }
    wants_add_all(arena, &changed.wheels.wants, &problem->wheels.wants);
    VEC_PUSH(arena, &changed.wheels.wants, pip);
    changed.wheels.policy.require_hashes = false;
    return changed;
}

bool environment_resolve(Arena *arena, const Network *network, Channels *channels,
                         const EnvironmentProblem *problem, Environment *out, Err *err) {
    Rounds first = {arena, network, channels, *problem};
    Environment other;
    bool solved = run_rounds(&first, out, err);
    bool is_in_the_way = solved ? first.wheels.passed_over_hash
                                : err->kind == ERR_UNFIT && first.wheels.limits_provided;
    if (!is_in_the_way || !conda_solution_find(&first.solution, "pip"))
        return solved;
    Rounds second = {arena, network, channels, with_pip_from_index(arena, problem),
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
    wheels.python.version = fit_full_version(arena, named);
    if (!fit_check_conditions(&problem->conditions, &wheels.python, err))
        return false;
    if (!wheels_resolve(arena, &wheels, &solution, err))
        return err->kind == ERR_UNFIT && err_wrap(err, "choosing wheels");
    *out = (Environment){.python = wheels.any_patch ? oldest_admitted(arena, wheels.python,
                                                                      &solution.requires_python)
                                                    : named};
    finish(arena, &solution, out);
    return true;
}
