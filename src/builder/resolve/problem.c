#include "builder/resolve/select_python.h"
#include "builder/resolve/steps.h"
#include "core/base/dotted.h"

/* CentOS 7's, which many lab servers still run. */
#define DEFAULT_GLIBC "2.17"

void problem_add_from_stack(Arena *arena, RequestedPackages *requirements, const TextList *texts) {
    for (size_t i = 0; i < texts->len; i++)
        VEC_PUSH(arena, requirements,
                 (RequestedPackage){
                     .text = texts->items[i], .origin = N_("the stack"), .from_stack = true});
}

/* Should a package need TensorFlow under another of its names, that must be the same release. */
static VersionCaps caps_of(const ResolveInputs *inputs, const Judgement *judgement) {
    Arena *arena = inputs->arena;
    const Verdict *verdict = &judgement->verdict;
    const RequestedPackages *limits = &judgement->normalized.framework_limits;
    VersionCaps caps = {0};
    for (size_t i = 0; i < verdict->caps.len; i++)
        VEC_PUSH(arena, &caps, verdict->caps.items[i]);
    for (size_t i = 0; i < inputs->amendments.caps.len; i++)
        VEC_PUSH(arena, &caps, inputs->amendments.caps.items[i]);
    for (Framework other = FRAMEWORK_NONE + 1;
         tensorflow_of_project(verdict->project) && other <= FRAMEWORK_TENSORFLOW_CPU; other++) {
        const char *text =
            str_format(arena, "%s==%s.*", framework_project(other), verdict->version);
        for (size_t i = 0; i < limits->len; i++)
            text = str_format(arena, "%s,%s", text, limits->items[i].text);
        if (other != tensorflow_of_project(verdict->project))
            VEC_PUSH(arena, &caps,
                     (VersionCap){text, N_("it shares its files with the stack's TensorFlow")});
    }
    return caps;
}

static WheelProblem wheel_problem(const ResolveInputs *inputs, const Judgement *judgement) {
    Arena *arena = inputs->arena;
    const ResolveOptions *options = inputs->options;
    const NormalizedRequest *normalized = &judgement->normalized;
    WheelProblem problem = {.python.platform = inputs->catalog.platform,
                            .constraints = inputs->request->constraints,
                            .overrides = inputs->request->overrides,
                            .sources = inputs->request->sources,
                            .caps = caps_of(inputs, judgement),
                            .policy = inputs->request->policy,
                            .kept = options->kept,
                            .finder = inputs->finder,
                            .builder = options->builder,
                            .known_names = inputs->catalog.common_projects};
    problem_add_from_stack(arena, &problem.requirements, &judgement->verdict.pip);
    for (size_t i = 0; i < problem.requirements.len; i++)
        problem.requirements.items[i].alone = inputs->request->no_deps;
    RequestedPackages unnamed = {0};
    requested_add_all(arena, &unnamed, &normalized->framework_limits);
    requested_add_all(arena, &unnamed, &normalized->framework_extras);
    for (size_t i = 0; i < unnamed.len; i++) {
        RequestedPackage limit = unnamed.items[i];
        limit.text =
            str_format(arena, "%s%s", str_from(judgement->verdict.project).ptr, limit.text);
        VEC_PUSH(arena, &problem.requirements, limit);
    }
    requested_add_all(arena, &problem.requirements, &normalized->pip);
    requested_add_all(arena, &problem.requirements, &inputs->amendments.wheels);
    return problem;
}

/* An earlier lock's first, then the framework's from the newest, or else the catalog's. */
static TextList python_choices(const ResolveInputs *inputs, const Judgement *judgement) {
    Arena *arena = inputs->arena;
    const TextList *framework = &judgement->verdict.pythons;
    const char *named = judgement->normalized.stack.python;
    const char *kept = inputs->options->kept_python;
    TextList all = {0}, choices = {0};
    if (dotted_parts(named) >= 2) {
        list_add(arena, &choices, named);
        return choices;
    }
    const char *kept_series = kept ? dotted_series(arena, kept) : NULL;
    if (kept && (framework->len == 0 || list_has(framework, kept_series)))
        list_add(arena, &all, kept_series);
    if (framework->len > 0)
        list_add(arena, &all, judgement->verdict.python);
    for (size_t i = framework->len; i > 0; i--)
        list_add(arena, &all, framework->items[i - 1]);
    if (framework->len == 0)
        list_add_all(arena, &all, &inputs->catalog.pythons);
    for (size_t i = 0; i < all.len; i++)
        if (matchspec_admits(
                &(MatchSpec){.version = judgement->normalized.python.version,
                             .version_regex = judgement->normalized.python.version_regex},
                python_full_version(arena, all.items[i]), ""))
            list_add_once(arena, &choices, all.items[i]);
    return choices.len > 0 ? choices : all;
}

static bool select_for_target(const ResolveInputs *inputs, const Judgement *judgement,
                              WheelProblem problem, PythonChoices *choices, PythonSelection *out,
                              Err *err) {
    const Request *request = inputs->request;
    bool has_glibc = problem.python.platform->system->has_glibc;
    *choices = (PythonChoices){.pythons = python_choices(inputs, judgement),
                               .conditions = request->conditions,
                               .glibc_is_open = has_glibc && !request->target.glibc};
    problem.python.glibc = !has_glibc ? NULL
                           : choices->glibc_is_open
                               ? dotted_later(dotted_later(DEFAULT_GLIBC, inputs->amendments.glibc),
                                              judgement->verdict.glibc)
                               : request->target.glibc;
    return select_python(inputs->arena, &problem, choices, out, err);
}

bool problem_choose_python(const ResolveInputs *inputs, const NormalizedRequest *normalized,
                           const char **out, Err *err) {
    PythonChoices choices;
    PythonSelection fit;
    const Judgement *judgement = &(Judgement){.normalized = *normalized};
    WheelProblem problem = wheel_problem(inputs, judgement);
    problem.requirements = inputs->request->pip;
    if (!select_for_target(inputs, judgement, problem, &choices, &fit, err))
        return false;
    *out = fit.python;
    return true;
}

static bool settle_target(const ResolveInputs *inputs, const Judgement *judgement,
                          EnvironmentProblem *problem, TextList *notes, Err *err) {
    Arena *arena = inputs->arena;
    Python *python = &problem->wheels.python;
    PythonChoices choices;
    PythonSelection fit;
    if (!select_for_target(inputs, judgement, problem->wheels, &choices, &fit, err))
        return false;
    python->version = fit.python;
    python->glibc = problem->conda.glibc = fit.glibc;
    if (!fit.glibc_for && choices.glibc_is_open &&
        dotted_compare(judgement->verdict.glibc, inputs->amendments.glibc) > 0)
        fit.glibc_for = judgement->verdict.title;
    if (fit.glibc_for)
        list_add(arena, notes,
                 msg_format(arena,
                            "the target must have glibc %s or later, for %s; run `ldd --version` "
                            "there to see its glibc",
                            fit.glibc, fit.glibc_for));
    if (fit.python != choices.pythons.items[0])
        list_add(arena, &problem->conda.preferred, str_format(arena, "python=%s", fit.python));
    return true;
}

void problem_prefer_kept(Arena *arena, const LockedPackages *kept, const char *into,
                         TextList *preferred) {
    for (size_t i = 0; i < kept->len; i++) {
        const LockedPackage *package = &kept->items[i];
        const char *build = json_get_text(package->record, "build");
        if (!build || !text_equal(package->into, into))
            continue;
        list_add(arena, preferred, str_format(arena, "%s ==%s", package->name, package->version));
        list_add(arena, preferred,
                 str_format(arena, "%s ==%s %s", package->name, package->version, build));
    }
}

static void add_preferences(const ResolveInputs *inputs, const Judgement *judgement,
                            TextList *preferred) {
    Arena *arena = inputs->arena;
    problem_prefer_kept(arena, &inputs->options->kept, NULL, preferred);
    list_add_all(arena, preferred, &judgement->normalized.preferred);
    list_add_all(arena, preferred, &judgement->verdict.preferred);
    if (dotted_parts(judgement->normalized.stack.python) < 2)
        list_add(arena, preferred,
                 str_format(arena, "python <=%s.999", inputs->catalog.preferred_python));
}

/* conda's CUDA 11 has no ptxas. TensorFlow mostly does without, so a list of files that is meant to
 * be complete, and an index that lacks the wheel, are no fault. */
static bool add_ptxas(const ResolveInputs *inputs, const Judgement *judgement,
                      WheelProblem *problem, TextList *notes, Err *err) {
    const char *project = judgement->verdict.ptxas_project;
    Listings listings = {0};
    bool is_closed = (problem->policy.wheels_only && !judgement->verdict.cuda_from_wheels) ||
                     problem->policy.require_hashes || problem->policy.exclude_newer;
    for (size_t i = 0; i < problem->requirements.len; i++)
        is_closed |= problem->requirements.items[i].hashes.len > 0 ||
                     problem->requirements.items[i].from_lock;
    if (!project)
        return true;
    if (!is_closed &&
        !finder_ask_indexes(inputs->arena, inputs->finder, inputs->context->network.strategy,
                            project, &listings, err))
        return false;
    if (listings_have_files(&listings))
        problem_add_from_stack(inputs->arena, &problem->requirements, &LIST_OF(project));
    else if (!problem->policy.wheels_only)
        list_add(
            inputs->arena, notes,
            msg_format(inputs->arena, "ptxas, which XLA runs, is not bundled; %s has it", project));
    return true;
}

/* NULL if no card is named. */
static const char *newest_cuda_for_cards(const ResolveInputs *inputs) {
    const char *newest = NULL;
    for (const CudaRelease *cuda = inputs->catalog.cuda.items;
         cuda != VEC_END(&inputs->catalog.cuda); cuda++)
        if (machine_has_card_from(&inputs->machine, cuda->oldest_card))
            newest = cuda->series;
    return newest;
}

bool problem_state(const ResolveInputs *inputs, const Judgement *judgement, EnvironmentProblem *out,
                   TextList *notes, Err *err) {
    Arena *arena = inputs->arena;
    const Request *request = inputs->request;
    const Target *target = &inputs->target;
    const Verdict *verdict = &judgement->verdict;
    *out = (EnvironmentProblem){.wheels = wheel_problem(inputs, judgement),
                                .conditions = request->conditions};
    out->conda = (CondaProblem){.platform = target->platform,
                                .caps = out->wheels.caps,
                                .constraints = request->conda_constraints,
                                .exclude_newer = request->policy.exclude_newer};
    /* The verdict has judged the driver already. With none named, the user vouches for theirs. */
    const char *of_cards = newest_cuda_for_cards(inputs);
    out->conda.cuda = dotted_later(
        verdict->cuda, target->driver ? catalog_cuda_of_driver(&inputs->catalog, target->driver)
                                      : dotted_later(judgement->normalized.conda_cuda, of_cards));
    if (of_cards && of_cards != inputs->catalog.cuda.items[inputs->catalog.cuda.len - 1].series)
        VEC_PUSH(arena, &out->conda.caps,
                 (VersionCap){str_format(arena, "cuda-version<=%s", of_cards),
                              N_("later versions no longer support the target's card")});
    problem_add_from_stack(arena, &out->conda.requirements, &verdict->conda);
    requested_add_all(arena, &out->conda.requirements, &inputs->amendments.conda);
    for (size_t i = 0; judgement->normalized.python_origin && i < out->conda.requirements.len; i++)
        if (str_starts(str_from(out->conda.requirements.items[i].text), "python="))
            out->conda.requirements.items[i].origin = judgement->normalized.python_origin;
    if (out->wheels.requirements.len > 0)
        VEC_PUSH(arena, &out->conda.requirements,
                 (RequestedPackage){.text = "python >=3", .origin = N_("installing wheels")});
    if (!add_ptxas(inputs, judgement, &out->wheels, notes, err))
        return false;
    if (!settle_target(inputs, judgement, out, notes, err))
        return false;
    add_preferences(inputs, judgement, &out->conda.preferred);
    return true;
}
