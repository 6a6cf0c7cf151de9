#include "builder/resolve/select_python.h"
#include "builder/resolve/steps.h"
#include "core/base/dotted.h"

/* CentOS 7's, which many lab servers still run. */
#define DEFAULT_GLIBC "2.17"

void problem_add_from_stack(Arena *arena, Wants *wants, const TextList *texts) {
    for (size_t i = 0; i < texts->len; i++)
        VEC_PUSH(arena, wants, (Want){texts->items[i], "the stack"});
}

/* Should a package need TensorFlow under another of its names, that must be the same release. */
static Caps caps_of(const Resolution *resolution) {
    Arena *arena = resolution->arena;
    const Verdict *verdict = &resolution->verdict;
    const Wants *limits = &resolution->intent.framework_limits;
    Caps caps = verdict->caps;
    for (Framework other = FRAMEWORK_NONE + 1;
         tensorflow_of_project(verdict->project) && other <= FRAMEWORK_TENSORFLOW_CPU; other++) {
        const char *text =
            str_format(arena, "%s==%s.*", framework_project(other), verdict->version);
        for (size_t i = 0; i < limits->len; i++)
            text = str_format(arena, "%s,%s", text, limits->items[i].text);
        if (other != tensorflow_of_project(verdict->project))
            VEC_PUSH(arena, &caps, (Cap){text, "it shares its files with the stack's TensorFlow"});
    }
    return caps;
}

static WheelProblem wheel_problem(const Resolution *resolution) {
    Arena *arena = resolution->arena;
    const ResolveOrder *order = resolution->order;
    const Intent *intent = &resolution->intent;
    WheelProblem problem = {.python.windows = resolution->catalog.windows,
                            .constraints = order->request->constraints,
                            .overrides = order->request->overrides,
                            .caps = caps_of(resolution),
                            .policy = order->request->policy,
                            .kept = order->kept,
                            .finder = resolution->finder,
                            .builder = order->builder,
                            .known_names = resolution->catalog.common_projects};
    problem_add_from_stack(arena, &problem.wants, &resolution->verdict.pip);
    for (size_t i = 0; i < problem.wants.len; i++)
        problem.wants.items[i].alone = order->request->no_deps;
    Wants unnamed = {0};
    wants_add_all(arena, &unnamed, &intent->framework_limits);
    wants_add_all(arena, &unnamed, &intent->framework_extras);
    for (size_t i = 0; i < unnamed.len; i++) {
        Want limit = unnamed.items[i];
        limit.text =
            str_format(arena, "%s%s", str_from(resolution->verdict.project).ptr, limit.text);
        VEC_PUSH(arena, &problem.wants, limit);
    }
    wants_add_all(arena, &problem.wants, &intent->pip);
    return problem;
}

/* An earlier lock's first, then the framework's from the newest, or else the catalog's. */
static TextList python_choices(const Resolution *resolution) {
    Arena *arena = resolution->arena;
    const TextList *framework = &resolution->verdict.pythons;
    const char *named = resolution->intent.stack.python;
    const char *kept = resolution->order->kept_python;
    TextList all = {0}, choices = {0};
    if (dotted_parts(named) >= 2) {
        list_add(arena, &choices, named);
        return choices;
    }
    const char *kept_series = kept ? dotted_series(arena, kept) : NULL;
    if (kept && (framework->len == 0 || list_has(framework, kept_series)))
        list_add(arena, &all, kept_series);
    if (framework->len > 0)
        list_add(arena, &all, resolution->verdict.python);
    for (size_t i = framework->len; i > 0; i--)
        list_add(arena, &all, framework->items[i - 1]);
    if (framework->len == 0)
        list_add_all(arena, &all, &resolution->catalog.pythons);
    for (size_t i = 0; i < all.len; i++)
        if (matchspec_admits(&(MatchSpec){.version = resolution->intent.python.version},
                             fit_full_version(arena, all.items[i]), ""))
            list_add_once(arena, &choices, all.items[i]);
    return choices.len > 0 ? choices : all;
}

static bool fit_target(const Resolution *resolution, WheelProblem problem, FitChoices *choices,
                       Fitted *out, Err *err) {
    const Request *request = resolution->order->request;
    bool windows = problem.python.windows;
    *choices = (FitChoices){python_choices(resolution), request->conditions,
                            !windows && !request->target.glibc};
    problem.python.glibc = windows ? NULL
                           : choices->glibc_is_open
                               ? dotted_later(DEFAULT_GLIBC, resolution->verdict.glibc)
                               : request->target.glibc;
    return fit_choose(resolution->arena, &problem, choices, out, err);
}

bool problem_choose_python(Resolution *resolution, Err *err) {
    FitChoices choices;
    Fitted fit;
    resolution->verdict = (Verdict){0};
    WheelProblem problem = wheel_problem(resolution);
    problem.wants = resolution->order->request->pip;
    if (!fit_target(resolution, problem, &choices, &fit, err))
        return false;
    resolution->hints.python = fit.python;
    return true;
}

static bool settle_target(Resolution *resolution, EnvironmentProblem *problem, Err *err) {
    Arena *arena = resolution->arena;
    Lock *lock = resolution->lock;
    Python *python = &problem->wheels.python;
    FitChoices choices;
    Fitted fit;
    if (!fit_target(resolution, problem->wheels, &choices, &fit, err))
        return false;
    python->version = fit.python;
    python->glibc = problem->conda.glibc = lock->target.glibc = fit.glibc;
    if (!fit.glibc_for && choices.glibc_is_open && resolution->verdict.glibc)
        fit.glibc_for = resolution->verdict.title;
    if (fit.glibc_for)
        list_add(arena, &lock->notes,
                 str_format(arena,
                            "the target must have glibc %s or later, for %s; `ldd --version` there "
                            "shows its own",
                            fit.glibc, fit.glibc_for));
    if (fit.python != choices.pythons.items[0])
        list_add(arena, &problem->conda.preferred, str_format(arena, "python=%s", fit.python));
    return true;
}

void problem_prefer_kept(Arena *arena, const Pins *kept, const char *into, TextList *preferred) {
    for (size_t i = 0; i < kept->len; i++) {
        const Pin *pin = &kept->items[i];
        const char *build = json_get_text(pin->record, "build");
        if (!build || !text_equal(pin->into, into))
            continue;
        list_add(arena, preferred, str_format(arena, "%s ==%s", pin->name, pin->version));
        list_add(arena, preferred, str_format(arena, "%s ==%s %s", pin->name, pin->version, build));
    }
}

static void add_preferences(const Resolution *resolution, TextList *preferred) {
    Arena *arena = resolution->arena;
    problem_prefer_kept(arena, &resolution->order->kept, NULL, preferred);
    list_add_all(arena, preferred, &resolution->intent.preferred);
    list_add_all(arena, preferred, &resolution->verdict.preferred);
    if (dotted_parts(resolution->intent.stack.python) < 2)
        list_add(arena, preferred,
                 str_format(arena, "python <=%s.999", resolution->catalog.preferred_python));
}

/* conda's CUDA 11 has no ptxas. TensorFlow mostly does without, so a list of files that is meant to
 * be complete, and an index that lacks the wheel, are no fault. */
static bool add_ptxas(const Resolution *resolution, WheelProblem *problem, Err *err) {
    const char *project = resolution->verdict.ptxas_project;
    const Listing *listing = NULL;
    bool is_closed = problem->policy.wheels_only || problem->policy.require_hashes ||
                     problem->policy.exclude_newer;
    for (size_t i = 0; i < problem->wants.len; i++)
        is_closed |= problem->wants.items[i].hashes.len > 0 || problem->wants.items[i].from_lock;
    if (!project)
        return true;
    if (!is_closed && !finder_ask_indexes(resolution->finder, project, &listing, err))
        return false;
    if (listing)
        problem_add_from_stack(resolution->arena, &problem->wants, &LIST_OF(project));
    else if (!problem->policy.wheels_only)
        list_add(resolution->arena, &resolution->lock->notes,
                 str_format(resolution->arena, "ptxas, which XLA runs, is not bundled; %s has it",
                            project));
    return true;
}

bool problem_state(Resolution *resolution, EnvironmentProblem *out, Err *err) {
    Arena *arena = resolution->arena;
    const Request *request = resolution->order->request;
    const Target *target = &resolution->lock->target;
    const Verdict *verdict = &resolution->verdict;
    *out = (EnvironmentProblem){.wheels = wheel_problem(resolution),
                                .conditions = request->conditions};
    out->conda = (CondaProblem){.platform = target->platform,
                                .caps = out->wheels.caps,
                                .exclude_newer = request->policy.exclude_newer};
    /* The verdict has judged the driver already. With none named, the user vouches for theirs. */
    out->conda.cuda = dotted_later(
        verdict->cuda, target->driver ? catalog_cuda_of_driver(&resolution->catalog, target->driver)
                                      : resolution->intent.conda_cuda);
    problem_add_from_stack(arena, &out->conda.wants, &verdict->conda);
    for (size_t i = 0; resolution->intent.python_origin && i < out->conda.wants.len; i++)
        if (str_starts(str_from(out->conda.wants.items[i].text), "python="))
            out->conda.wants.items[i].origin = resolution->intent.python_origin;
    if (out->wheels.wants.len > 0)
        VEC_PUSH(arena, &out->conda.wants, (Want){"python >=3", "installing wheels"});
    if (!add_ptxas(resolution, &out->wheels, err) || !settle_target(resolution, out, err))
        return false;
    add_preferences(resolution, &out->conda.preferred);
    return true;
}
