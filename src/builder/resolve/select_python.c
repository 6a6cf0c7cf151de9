#include "builder/resolve/select_python.h"

#include "builder/sources/pypi/project.h"
#include "core/base/dotted.h"
#include "core/base/url.h"

#define PARALLEL_REQUESTS 12

typedef struct {
    const Want *want;
    Requirement requirement;
    bool applies;      /* its marker holds */
    bool missed;       /* it has wheels, but for other Pythons */
    const char *glibc; /* set if it needs a later one */
    Arena *arena;
} Probe;

typedef struct {
    const WheelProblem *problem;
    Python python;
    bool glibc_is_open;
    VEC(Probe) probes;
} Trial;

const char *fit_full_version(Arena *arena, const char *python) {
    return dotted_parts(python) > 2 ? python : str_format(arena, "%s.99", python);
}

bool fit_check_conditions(const Wants *conditions, const Python *python, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    for (size_t i = 0; i < conditions->len; i++) {
        const Want *condition = &conditions->items[i];
        bool holds = false;
        if (!marker_evaluate(str_from(condition->text), python, "", &holds))
            return err_set(err, ERR_INPUT, "%s: '%s' is not a valid condition", condition->origin,
                           condition->text);
        if (!holds) {
            err_set(err, ERR_UNFIT, "%s allows only %s, and the target is %s", condition->origin,
                    condition->text, python_label(&scratch, python));
            return err_hint(err, "change the target with --python or --platform, or make that file "
                                 "again for this one");
        }
    }
    return true;
}

static size_t count_unmet(const Wants *conditions, const Python *python) {
    size_t unmet = 0;
    Err ignored;
    for (size_t i = 0; i < conditions->len; i++)
        unmet += !fit_check_conditions(&(Wants){&conditions->items[i], 1, 1}, python, &ignored);
    return unmet;
}

static void probe_file(const Trial *trial, Probe *probe) {
    Python newer = trial->python;
    WheelName name;
    if (!wheel_name_parse(str_from(url_file_name(probe->arena, probe->want->address)), &name) ||
        wheel_rank(&name, &trial->python) != WHEEL_UNFIT)
        return;
    newer.glibc = wheel_glibc(probe->arena, &name);
    probe->missed =
        !trial->glibc_is_open || !newer.glibc || wheel_rank(&name, &newer) == WHEEL_UNFIT;
    probe->glibc = probe->missed ? NULL : newer.glibc;
}

static void probe_releases(const Trial *trial, const Project *project, Probe *probe) {
    const Release *newest = NULL;
    const char *glibc = NULL;
    for (size_t i = 0; i < project->releases.len; i++) {
        const Release *release = &project->releases.items[i];
        if (!specifier_admits(&probe->requirement.specifier, &release->version))
            continue;
        if (release->wheel.file)
            return;
        if (trial->glibc_is_open && release->needs_glibc &&
            (!glibc || dotted_compare(release->needs_glibc, glibc) < 0))
            glibc = release->needs_glibc;
        if (!newest && !release->too_new)
            newest = release;
    }
    probe->glibc = glibc ? str_copy(probe->arena, str_from(glibc)) : NULL;
    probe->missed = !glibc && newest &&
                    (newest->other_python || newest->needs_glibc ||
                     (newest->needs_python && !newest->source.file));
}

static bool run_probe(void *context, size_t index, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const Trial *trial = context;
    Probe *probe = &trial->probes.items[index];
    const Want *want = probe->want;
    FileRules rules = {trial->problem->policy.exclude_newer, want->hashes, want->links,
                       want->from_lock};
    Project project;
    probe->missed = false;
    probe->glibc = NULL;
    probe->applies = requirement_applies(&probe->requirement, &trial->python, "");
    if (!probe->applies || (probe->requirement.specifier.len == 0 && !rules.exclude_newer))
        return true;
    if (want->address) {
        probe_file(trial, probe);
        return true;
    }
    if (!project_load(&scratch, trial->problem->finder, &trial->python, probe->requirement.name,
                      &rules, &project, err))
        return false;
    probe_releases(trial, &project, probe);
    return true;
}

/* Returns how many requirements were missed. Poetry marks each line with the Pythons that its lock
 * is for, so where no marker holds, all were. */
static size_t sum_up(const Trial *trial, Fitted *fit) {
    size_t misses = 0;
    bool any_applies = false;
    for (size_t i = 0; i < trial->probes.len; i++) {
        const Probe *probe = &trial->probes.items[i];
        misses += probe->missed;
        any_applies = any_applies || probe->applies;
        if (probe->glibc && dotted_compare(probe->glibc, fit->glibc) > 0) {
            fit->glibc = probe->glibc;
            fit->glibc_for = probe->requirement.text;
        }
    }
    return any_applies ? misses : trial->probes.len;
}

/* A constraint counts only if its project is asked for. */
static bool add_probes(Arena *arena, Trial *trial, Err *err) {
    const WheelProblem *problem = trial->problem;
    TextList names = {0};
    for (size_t i = 0; i < problem->wants.len + problem->constraints.len; i++) {
        bool is_want = i < problem->wants.len;
        Probe probe = {is_want ? &problem->wants.items[i]
                               : &problem->constraints.items[i - problem->wants.len],
                       .arena = arena_child(arena)};
        if (!want_parse(arena, probe.want, &probe.requirement, err))
            return false;
        if (is_want)
            list_add(arena, &names, probe.requirement.name);
        if (is_want || list_has(&names, probe.requirement.name))
            VEC_PUSH(arena, &trial->probes, probe);
    }
    return true;
}

bool fit_choose(Arena *arena, const WheelProblem *problem, const FitChoices *choices, Fitted *out,
                Err *err) {
    Trial trial = {problem, problem->python, choices->glibc_is_open};
    size_t fewest = SIZE_MAX;
    *out = (Fitted){choices->pythons.items[0], problem->python.glibc};
    if ((choices->pythons.len > 1 || choices->glibc_is_open) && !add_probes(arena, &trial, err))
        return false;
    for (size_t i = 0; i < choices->pythons.len && fewest > 0; i++) {
        Fitted fit = {choices->pythons.items[i], problem->python.glibc};
        trial.python.version = fit_full_version(arena, fit.python);
        size_t unmet = count_unmet(&choices->conditions, &trial.python);
        if (unmet == 0 && !os_parallel(trial.probes.len, PARALLEL_REQUESTS, run_probe, &trial, err))
            return false;
        size_t misses = unmet > 0 ? trial.probes.len + unmet : sum_up(&trial, &fit);
        if (misses < fewest) {
            fewest = misses;
            *out = fit;
        }
    }
    return true;
}
