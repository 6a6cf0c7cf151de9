#include "builder/resolve/select_python.h"

#include "builder/sources/pypi/project.h"
#include "core/base/dotted.h"
#include "core/base/url.h"

#define PARALLEL_REQUESTS 12

typedef struct {
    const RequestedPackage *requested;
    Requirement requirement;
    bool applies;      /* its marker holds */
    bool missed;       /* it has wheels, but for other Pythons */
    const char *glibc; /* set if it needs a later one */
    Arena *arena;
} RequirementCheck;

typedef struct {
    const WheelProblem *problem;
    Python python;
    bool glibc_is_open;
    VEC(RequirementCheck) checks;
} PythonCandidate;

const char *python_full_version(Arena *arena, const char *python) {
    return dotted_parts(python) > 2 ? python : str_format(arena, "%s.99", python);
}

bool python_check_conditions(const RequestedPackages *conditions, const Python *python, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    for (size_t i = 0; i < conditions->len; i++) {
        const RequestedPackage *condition = &conditions->items[i];
        bool holds = false;
        if (!marker_evaluate(str_from(condition->text), python, "", &holds))
            return err_set(err, ERR_INPUT, "%s: '%s' is not a valid condition", condition->origin,
                           condition->text);
        if (!holds) {
            err_set(err, ERR_UNFIT, "%s allows only %s, and the target is %s", condition->origin,
                    condition->text, python_label(&scratch, python));
            return err_hint(err, "change the target with --python or --platform, or make that file "
                                 "again for this target");
        }
    }
    return true;
}

static size_t count_unmet(const RequestedPackages *conditions, const Python *python) {
    size_t unmet = 0;
    Err ignored;
    for (size_t i = 0; i < conditions->len; i++)
        unmet += !python_check_conditions(&(RequestedPackages){&conditions->items[i], 1, 1}, python,
                                          &ignored);
    return unmet;
}

static void check_file(const PythonCandidate *candidate, const char *address,
                       RequirementCheck *check) {
    Python newer = candidate->python;
    WheelName name;
    if (!wheel_name_parse(str_from(url_file_name(check->arena, address)), &name) ||
        wheel_rank(&name, &candidate->python) != WHEEL_UNFIT)
        return;
    newer.glibc = wheel_glibc(check->arena, &name);
    check->missed =
        !candidate->glibc_is_open || !newer.glibc || wheel_rank(&name, &newer) == WHEEL_UNFIT;
    check->glibc = check->missed ? NULL : newer.glibc;
}

static void check_releases(const PythonCandidate *candidate, const Project *project,
                           RequirementCheck *check) {
    const ProjectRelease *newest = NULL;
    const char *glibc = NULL;
    for (size_t i = 0; i < project->releases.len; i++) {
        if (!specifier_admits(&check->requirement.specifier, &project->releases.items[i].version))
            continue;
        const ProjectRelease *release = project_release(project, i);
        if (release->wheel.file)
            return;
        if (candidate->glibc_is_open && release->needs_glibc &&
            (!glibc || dotted_compare(release->needs_glibc, glibc) < 0))
            glibc = release->needs_glibc;
        if (!newest && !release->too_new)
            newest = release;
    }
    check->glibc = glibc ? str_copy(check->arena, str_from(glibc)) : NULL;
    check->missed = !glibc && newest &&
                    (newest->other_python || newest->needs_glibc ||
                     (newest->needs_python && !newest->source.file));
}

/* One that is malformed is reported when solving. */
static const RequestedPackage *source_of(const PythonCandidate *candidate, const char *project) {
    AUTO(arena_free) Arena scratch = {0};
    const RequestedPackages *sources = &candidate->problem->sources;
    for (size_t i = 0; i < sources->len; i++) {
        Requirement source;
        Err malformed;
        if (requested_parse(&scratch, &sources->items[i], &source, &malformed) &&
            text_equal(source.name, project) &&
            requirement_applies(&source, &candidate->python, ""))
            return &sources->items[i];
    }
    return NULL;
}

static bool run_check(void *self, size_t index, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const PythonCandidate *candidate = self;
    RequirementCheck *check = &candidate->checks.items[index];
    const RequestedPackage *requested = check->requested;
    FileRules rules = {.exclude_newer = candidate->problem->policy.exclude_newer,
                       .hashes = requested->hashes,
                       .links = requested->links,
                       .from_lock = requested->from_lock};
    Project project;
    check->missed = false;
    check->glibc = NULL;
    check->applies = requirement_applies(&check->requirement, &candidate->python, "");
    if (!check->applies || (check->requirement.specifier.len == 0 && !rules.exclude_newer))
        return true;
    const RequestedPackage *source = source_of(candidate, check->requirement.name);
    const char *address = source && source->address ? source->address : requested->address;
    if (address) {
        check_file(candidate, address, check);
        return true;
    }
    rules.index = source ? source->index : NULL;
    if (!project_load(&scratch, candidate->problem->finder, &candidate->python,
                      check->requirement.name, &rules, &project, err))
        return false;
    check_releases(candidate, &project, check);
    return true;
}

/* Returns how many requirements were missed. Poetry marks each line with the Pythons that its lock
 * is for, so where no marker holds, all were. */
static size_t sum_up(const PythonCandidate *candidate, PythonSelection *fit) {
    size_t misses = 0;
    bool any_applies = false;
    for (size_t i = 0; i < candidate->checks.len; i++) {
        const RequirementCheck *check = &candidate->checks.items[i];
        misses += check->missed;
        any_applies = any_applies || check->applies;
        if (check->glibc && dotted_compare(check->glibc, fit->glibc) > 0) {
            fit->glibc = check->glibc;
            fit->glibc_for = check->requirement.text;
        }
    }
    return any_applies ? misses : candidate->checks.len;
}

/* A constraint counts only if its project is asked for. */
static bool add_checks(Arena *arena, PythonCandidate *candidate, Err *err) {
    const WheelProblem *problem = candidate->problem;
    TextList names = {0};
    for (size_t i = 0; i < problem->requirements.len + problem->constraints.len; i++) {
        bool is_requested = i < problem->requirements.len;
        RequirementCheck check = {
            .requested = is_requested ? &problem->requirements.items[i]
                                      : &problem->constraints.items[i - problem->requirements.len],
            .arena = arena_child(arena)};
        if (!requested_parse(arena, check.requested, &check.requirement, err))
            return false;
        if (is_requested)
            list_add(arena, &names, check.requirement.name);
        if (is_requested || list_has(&names, check.requirement.name))
            VEC_PUSH(arena, &candidate->checks, check);
    }
    return true;
}

bool select_python(Arena *arena, const WheelProblem *problem, const PythonChoices *choices,
                   PythonSelection *out, Err *err) {
    PythonCandidate candidate = {
        .problem = problem, .python = problem->python, .glibc_is_open = choices->glibc_is_open};
    size_t fewest = SIZE_MAX;
    *out = (PythonSelection){.python = choices->pythons.items[0], .glibc = problem->python.glibc};
    if ((choices->pythons.len > 1 || choices->glibc_is_open) && !add_checks(arena, &candidate, err))
        return false;
    for (size_t i = 0; i < choices->pythons.len && fewest > 0; i++) {
        PythonSelection fit = {.python = choices->pythons.items[i], .glibc = problem->python.glibc};
        candidate.python.version = python_full_version(arena, fit.python);
        size_t unmet = count_unmet(&choices->conditions, &candidate.python);
        if (unmet == 0 &&
            !os_parallel(candidate.checks.len, PARALLEL_REQUESTS, run_check, &candidate, err))
            return false;
        size_t misses = unmet > 0 ? candidate.checks.len + unmet : sum_up(&candidate, &fit);
        if (misses < fewest) {
            fewest = misses;
            *out = fit;
        }
    }
    return true;
}
