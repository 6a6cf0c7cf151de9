/* Chooses the packages, in the way that fits the form of the request. */
#include "builder/resolve/retarget_export.h"
#include "builder/resolve/steps.h"
#include "builder/sources/conda/explicit.h"
#include "core/base/dotted.h"

bool solve_channels(const ResolveInputs *inputs, Channels **out, Err *err) {
    LazyChannels *lazy = inputs->channels;
    *out = &lazy->channels;
    if (!lazy->is_loaded)
        lazy->is_loaded =
            channels_load(inputs->arena, inputs->context, inputs->target.platform, *out, err);
    return lazy->is_loaded;
}

static bool check_no_conda(Arena *arena, const RequestedPackages *conda, Err *err) {
    for (size_t i = 0; i < conda->len; i++) {
        MatchSpec spec;
        if (!matchspec_parse(arena, str_from(conda->items[i].text), &spec, err))
            return false;
        if (!text_equal(spec.name, "python") && !text_equal(spec.name, "pip")) {
            err_set(err, ERR_INPUT,
                    "%s asks for conda's %s, and --wheels-only takes nothing from conda",
                    conda->items[i].origin, spec.name);
            return err_hint(err, "ask pip for it instead, or leave out --wheels-only");
        }
    }
    return true;
}

static bool solve_wheels_only(const ResolveInputs *inputs, Solution *out, Err *err) {
    EnvironmentProblem problem;
    if (!check_no_conda(inputs->arena, &out->judgement.normalized.conda, err))
        return false;
    if (!problem_state(inputs, &out->judgement, &problem, &out->notes, err))
        return false;
    out->glibc = problem.conda.glibc;
    return environment_of_wheels(inputs->arena, &problem, &out->environment, err);
}

static bool solve_explicit(const ResolveInputs *inputs, Solution *out, Err *err) {
    const Request *request = inputs->request;
    EnvironmentProblem problem;
    LockedPackages packages;
    if (!problem_state(inputs, &out->judgement, &problem, &out->notes, err))
        return false;
    if (!explicit_lock_entries(inputs->arena, inputs->context, &request->conda, &packages, err))
        return false;
    out->glibc = problem.conda.glibc;
    for (size_t i = 0; out->glibc && i < packages.len; i++) {
        const LockedPackage *package = &packages.items[i];
        if (request->target.glibc && dotted_compare(package->glibc, out->glibc) > 0) {
            err_set(err, ERR_UNFIT, "%s: %s needs glibc %s, and the target has %s",
                    request->conda.items[i].origin, package->file, package->glibc, out->glibc);
            return err_hint(err,
                            "give an environment.yml instead, so that other builds can be chosen");
        }
        out->glibc = dotted_later(out->glibc, package->glibc);
    }
    problem.fixed = &packages;
    problem.wheels.python.glibc = out->glibc;
    return environment_resolve(inputs->arena, inputs->context, NULL, &problem, &out->environment,
                               err);
}

/* An export keeps conda's framework only if the channels have that very build. */
static bool judge_export(const ResolveInputs *inputs, Channels *channels, RequestHints hints,
                         Judgement *out, Err *err) {
    hints.keeps_conda_framework = false;
    if (!judge_request(inputs, hints, out, err))
        return false;
    const RequestedPackage *framework = out->normalized.conda_framework;
    hints = out->hints;
    if (framework &&
        !export_build_exists(inputs->arena, channels, framework, &hints.keeps_conda_framework, err))
        return false;
    return !hints.keeps_conda_framework || judge_request(inputs, hints, out, err);
}

static bool solve_export(const ResolveInputs *inputs, Channels *channels, Solution *out, Err *err) {
    Arena *arena = inputs->arena;
    const Request *request = inputs->request;
    EnvironmentProblem problem;
    if (!judge_export(inputs, channels, out->judgement.hints, &out->judgement, err))
        return false;
    if (!problem_state(inputs, &out->judgement, &problem, &out->notes, err))
        return false;
    Export export = {.exported = out->judgement.normalized.conda,
                     .glibc_is_open = problem.conda.glibc && !request->target.glibc,
                     .strict = request->policy.strict,
                     .is_locked = request->conda_is_locked};
    if (!retarget_export(arena, &inputs->catalog, channels, &export, &problem, &out->notes, err))
        return false;
    out->glibc = problem.wheels.python.glibc = problem.conda.glibc;
    if (!environment_resolve(arena, inputs->context, channels, &problem, &out->environment, err))
        return false;
    if (request->conda_form == CONDA_EXPLICIT)
        list_add(arena, &out->notes,
                 N_("the explicit list is solved again from the channels, because it is for "
                    "another platform or lacks packages that conda must bring"));
    export_note_changes(arena, &export.exported, &out->environment.packages, &out->notes);
    return explicit_check_hashes(&request->conda, &out->environment.packages, err);
}

static bool solve_as_written(const ResolveInputs *inputs, Channels *channels, Solution *out,
                             Err *err) {
    EnvironmentProblem problem;
    if (!problem_state(inputs, &out->judgement, &problem, &out->notes, err))
        return false;
    out->glibc = problem.conda.glibc;
    requested_add_all(inputs->arena, &problem.conda.requirements, &out->judgement.normalized.conda);
    return environment_resolve(inputs->arena, inputs->context, channels, &problem,
                               &out->environment, err);
}

/* The list can stand as it is unless the catalog or an option has a say in conda's packages. */
static bool takes_list_as_it_is(const ResolveInputs *inputs, const Judgement *judgement) {
    const Request *request = inputs->request;
    return request->conda_form == CONDA_EXPLICIT &&
           explicit_is_for(&request->conda, inputs->target.platform) &&
           judgement->normalized.conda.len == request->conda.len &&
           (!judgement->verdict.cuda ||
            (request->conda_is_locked && judgement->verdict.cuda_from_wheels));
}

static bool has_models_alone(const Request *request, const Judgement *judgement) {
    return request->models.len > 0 && request->pip.len + request->conda.len == 0 &&
           !request->stack.python && !request->stack.framework &&
           judgement->verdict.conda.len == 0 && !judgement->verdict.cuda;
}

static bool judge_and_solve(const ResolveInputs *inputs, RequestHints hints, Solution *out,
                            Err *err) {
    Channels *channels = NULL;
    *out = (Solution){0};
    hints.keeps_conda_framework = inputs->request->conda_form == CONDA_EXPLICIT;
    if (!judge_request(inputs, hints, &out->judgement, err))
        return false;
    if (has_models_alone(inputs->request, &out->judgement))
        return true;
    if (inputs->request->policy.wheels_only)
        return solve_wheels_only(inputs, out, err);
    if (takes_list_as_it_is(inputs, &out->judgement))
        return solve_explicit(inputs, out, err);
    if (!solve_channels(inputs, &channels, err))
        return false;
    return out->judgement.normalized.is_export ? solve_export(inputs, channels, out, err)
                                               : solve_as_written(inputs, channels, out, err);
}

static bool solve_once(const ResolveInputs *inputs, RequestHints hints, Solution *out, Err *err) {
    if (judge_and_solve(inputs, hints, out, err))
        return true;
    const Judgement *judgement = &out->judgement;
    const StackSpec *stack = &judgement->normalized.stack;
    const char *label = judgement->verdict.variant          ? judgement->verdict.variant
                        : judgement->verdict.other_variant  ? judgement->verdict.other_variant
                        : stack->processor == PROCESSOR_CPU ? "cpu"
                                                            : stack->label;
    if (err->kind == ERR_UNFIT && label &&
        str_has(str_from(err->text), str_format(inputs->arena, "+%s", label)))
        err_hint(
            err,
            "PyTorch's %s builds are only on its own index. Give that address, which ends in /%s, "
            "with --extra-index-url; PyTorch's install page and your mirror's help show it",
            label, label);
    return false;
}

static bool changes_limits(Arena *arena, const Verdict *before, const Verdict *after) {
    return !before->variant &&
           !text_equal(dotted_series(arena, before->version), dotted_series(arena, after->version));
}

/* The PyTorch or JAX among the packages, unless TensorFlow is the stack's framework. */
static FoundFramework find_framework(Arena *arena, const Solution *solution) {
    Framework named = solution->judgement.normalized.stack.framework;
    const LockedPackage *package =
        packages_find(&solution->environment.packages, named == FRAMEWORK_JAX ? "jax" : "torch");
    Str version, label;
    if (!package || package->kind != PACKAGE_WHEEL ||
        tensorflow_of_project(framework_project(named)))
        return (FoundFramework){0};
    str_cut(str_from(package->version), "+", &version, &label);
    return (FoundFramework){.framework = named ? named : FRAMEWORK_PYTORCH,
                            .version = str_copy(arena, version),
                            .label = label.len > 0 ? str_copy(arena, label) : NULL};
}

/* The verdict is given again for the release that was taken. If that is of another series, so is
 * the solving. */
static bool follow_framework(const ResolveInputs *inputs, Solution first, FoundFramework found,
                             Solution *out, Err *err) {
    const StackSpec *stack = &first.judgement.normalized.stack;
    bool got_cpu_unasked = text_equal(found.label, "cpu") && stack->processor != PROCESSOR_CPU;
    RequestHints hints = first.judgement.hints;
    if (got_cpu_unasked && !judge_is_cpu_only(inputs, "torch") &&
        (stack->processor || stack->cuda || machine_has_gpu(&inputs->machine))) {
        err_set(err, ERR_UNFIT, "the GPU is asked for, but the indexes gave torch %s+cpu",
                found.version);
        return err_hint(
            err, "leave out the index that has it, or name the build, as in torch==2.3.1+cu121");
    }
    hints.found = found;
    *out = first;
    if (!judge_request(inputs, hints, &out->judgement, err))
        return false;
    const Verdict *verdict = &out->judgement.verdict;
    if (verdict->variant && !found.label) {
        err_set(err, ERR_UNFIT,
                "the indexes gave torch %s, which is not the %s build that is needed",
                found.version, verdict->variant);
        return err_hint(err, "ask for torch==%s+%s", found.version, verdict->variant);
    }
    if (changes_limits(inputs->arena, &first.judgement.verdict, verdict) &&
        !solve_once(inputs, out->judgement.hints, out, err))
        return false;
    out->got_cpu_unasked = got_cpu_unasked;
    return true;
}

/* Only solving shows which PyTorch or JAX is taken, or that some package brings one. */
bool solve_request(const ResolveInputs *inputs, Solution *out, Err *err) {
    RequestHints hints = {0};
    if (!solve_once(inputs, hints, out, err))
        return false;
    const StackSpec *stack = &out->judgement.normalized.stack;
    FoundFramework found = find_framework(inputs->arena, out);
    if (found.framework && !stack->framework &&
        (stack->cuda || machine_has_gpu(&inputs->machine))) {
        hints = out->judgement.hints;
        hints.found.framework = found.framework;
        if (!solve_once(inputs, hints, out, err))
            return false;
        found = find_framework(inputs->arena, out);
    }
    return !found.framework || follow_framework(inputs, *out, found, out, err);
}
