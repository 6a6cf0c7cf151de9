#include "builder/resolve/retarget_export.h"
#include "builder/resolve/steps.h"
#include "builder/sources/conda/explicit.h"
#include "core/base/dotted.h"

/* Where a site's own channels stand in for conda-forge, they do so for "conda-forge::name" too. */
static void drop_absent_channel(const Remotes *channels, RequestedPackages *requirements) {
    for (size_t i = 0; i < channels->len; i++)
        if (text_equal(channels->items[i].name, MAIN_CHANNEL))
            return;
    for (size_t i = 0; i < requirements->len; i++)
        if (str_starts(str_from(requirements->items[i].text), MAIN_CHANNEL "::"))
            requirements->items[i].text += strlen(MAIN_CHANNEL "::");
}

static bool normalize(Resolution *resolution, Err *err) {
    return request_normalize(resolution->arena, &resolution->catalog, resolution->options->request,
                             resolution->hints, &resolution->normalized, err);
}

static bool give_verdict(Resolution *resolution, Err *err) {
    return verdict_for(resolution->arena, &resolution->catalog, &resolution->normalized.stack,
                       &resolution->machine, resolution->options->request->policy.strict,
                       &resolution->verdict, err);
}

static bool judge(Resolution *resolution, bool keeps_conda_framework, Err *err) {
    const ResolveOptions *options = resolution->options;
    StackSpec *stack = &resolution->normalized.stack;
    resolution->hints.keeps_conda_framework = keeps_conda_framework;
    if (!normalize(resolution, err))
        return false;
    resolution->lock->name =
        resolution->lock->name ? resolution->lock->name : resolution->normalized.name;
    if (resolution->normalized.framework_awaits_python &&
        (!problem_choose_python(resolution, err) || !normalize(resolution, err)))
        return false;
    drop_absent_channel(&options->network->channels.remotes, &resolution->normalized.conda);
    for (size_t i = 0; i < options->kept.len; i++)
        if (tensorflow_of_project(framework_project(stack->framework))
                ? tensorflow_of_project(options->kept.items[i].name) != FRAMEWORK_NONE
                : text_equal(options->kept.items[i].name, framework_project(stack->framework)))
            stack->preferred_series =
                dotted_series(resolution->arena, options->kept.items[i].version);
    input_files_complete_stack(resolution, stack);
    if (!give_verdict(resolution, err))
        return false;
    stack->has_own_cudnn = input_files_have_cudnn(resolution);
    return !stack->has_own_cudnn || give_verdict(resolution, err);
}

static bool resolve_wheels_only(Resolution *resolution, Environment *out, Err *err) {
    const RequestedPackages *conda = &resolution->normalized.conda;
    EnvironmentProblem problem;
    for (size_t i = 0; i < conda->len; i++) {
        MatchSpec spec;
        if (!matchspec_parse(resolution->arena, str_from(conda->items[i].text), &spec, err))
            return false;
        if (!text_equal(spec.name, "python") && !text_equal(spec.name, "pip")) {
            err_set(err, ERR_INPUT,
                    "%s asks for conda's %s, and --wheels-only takes nothing from conda",
                    conda->items[i].origin, spec.name);
            return err_hint(err, "ask pip for it instead, or leave out --wheels-only");
        }
    }
    return problem_state(resolution, &problem, err) &&
           environment_of_wheels(resolution->arena, &problem, out, err);
}

static bool resolve_explicit(Resolution *resolution, Environment *out, Err *err) {
    const ResolveOptions *options = resolution->options;
    Target *target = &resolution->lock->target;
    EnvironmentProblem problem;
    LockedPackages packages;
    if (!problem_state(resolution, &problem, err) ||
        !explicit_lock_entries(resolution->arena, options->network, &options->request->conda,
                               &packages, err))
        return false;
    for (size_t i = 0; target->glibc && i < packages.len; i++) {
        const LockedPackage *package = &packages.items[i];
        if (options->request->target.glibc && dotted_compare(package->glibc, target->glibc) > 0) {
            err_set(err, ERR_UNFIT, "%s: %s needs glibc %s, and the target has %s",
                    options->request->conda.items[i].origin, package->file, package->glibc,
                    target->glibc);
            return err_hint(err,
                            "give an environment.yml instead, so that other builds can be chosen");
        }
        target->glibc = dotted_later(target->glibc, package->glibc);
    }
    problem.fixed = &packages;
    problem.wheels.python.glibc = target->glibc;
    return environment_resolve(resolution->arena, options->network, NULL, &problem, out, err);
}

static bool resolve_export(Resolution *resolution, Environment *out, Err *err) {
    Arena *arena = resolution->arena;
    const Request *request = resolution->options->request;
    const RequestedPackage *framework = resolution->normalized.conda_framework;
    Lock *lock = resolution->lock;
    EnvironmentProblem problem;
    bool has_its_build = false;
    if ((framework &&
         !export_build_exists(arena, &resolution->channels, framework, &has_its_build, err)) ||
        (has_its_build && !judge(resolution, true, err)) ||
        !problem_state(resolution, &problem, err))
        return false;
    Export export = {.exported = resolution->normalized.conda,
                     .glibc_is_open = lock->target.glibc && !request->target.glibc,
                     .strict = request->policy.strict};
    if (!retarget_export(arena, &resolution->catalog, &resolution->channels, &export, &problem,
                         &lock->notes, err))
        return false;
    lock->target.glibc = problem.wheels.python.glibc = problem.conda.glibc;
    if (!environment_resolve(arena, resolution->options->network, &resolution->channels, &problem,
                             out, err))
        return false;
    if (request->conda_form == CONDA_EXPLICIT)
        list_add(arena, &lock->notes,
                 "the explicit list is solved again from the channels, being for another platform "
                 "or not all that conda must bring");
    export_note_changes(arena, &export.exported, &out->packages, &lock->notes);
    return explicit_check_hashes(&request->conda, &out->packages, err);
}

/* conda takes a CPU build without a word when the GPU one does not fit the rest. */
static bool check_cpu_builds(Resolution *resolution, const LockedPackages *packages, Err *err) {
    Arena *arena = resolution->arena;
    const RequestedPackages *requirements = &resolution->normalized.conda;
    for (size_t i = 0;
         (resolution->normalized.conda_cuda || resolution->verdict.cuda) && i < requirements->len;
         i++) {
        MatchSpec spec;
        if (!matchspec_parse(arena, str_from(requirements->items[i].text), &spec, err))
            return false;
        const LockedPackage *package = packages_find(packages, spec.name);
        if (!package || !str_has(str_from(json_get_text(package->record, "build")), "cpu") ||
            str_has(str_from(requirements->items[i].text), "cpu"))
            continue;
        err_set(err, ERR_UNFIT, "CUDA is asked for, but conda's %s %s is a CPU build",
                package->name, package->version);
        err_hint(err, "to insist on a GPU build, or to see why none fits, ask for %s=*=*cuda*",
                 package->name);
        if (resolution->options->request->policy.strict)
            return false;
        list_add(arena, &resolution->lock->notes,
                 str_format(arena, "%s; %s", err->text, err->hint));
    }
    return true;
}

/* The list can stand as it is unless the catalog or an option has a say in conda's packages. */
static bool takes_list_as_it_is(const Resolution *resolution) {
    const Request *request = resolution->options->request;
    const NormalizedRequest *normalized = &resolution->normalized;
    return request->conda_form == CONDA_EXPLICIT &&
           explicit_is_for(&request->conda, resolution->lock->target.platform) &&
           normalized->conda.len == request->conda.len && !resolution->verdict.cuda;
}

static bool resolve_environment(Resolution *resolution, Environment *out, Err *err) {
    const ResolveOptions *options = resolution->options;
    CondaForm form = options->request->conda_form;
    EnvironmentProblem problem;
    resolution->lock->notes = (TextList){0};
    resolution->lock->target.glibc = options->request->target.glibc;
    if (!judge(resolution, form == CONDA_EXPLICIT, err))
        return false;
    if (options->request->policy.wheels_only)
        return resolve_wheels_only(resolution, out, err);
    if (takes_list_as_it_is(resolution))
        return resolve_explicit(resolution, out, err);
    if (!resolution->has_channels &&
        !channels_load(resolution->arena, options->network, resolution->lock->target.platform,
                       &resolution->channels, err))
        return false;
    resolution->has_channels = true;
    if (resolution->normalized.is_export)
        return judge(resolution, false, err) && resolve_export(resolution, out, err);
    if (!problem_state(resolution, &problem, err))
        return false;
    requested_add_all(resolution->arena, &problem.conda.requirements,
                      &resolution->normalized.conda);
    return environment_resolve(resolution->arena, options->network, &resolution->channels, &problem,
                               out, err);
}

static bool resolve_explained(Resolution *resolution, Environment *out, Err *err) {
    if (resolve_environment(resolution, out, err))
        return true;
    const StackSpec *stack = &resolution->normalized.stack;
    const char *label = resolution->verdict.variant         ? resolution->verdict.variant
                        : stack->processor == PROCESSOR_CPU ? "cpu"
                                                            : stack->label;
    if (err->kind == ERR_UNFIT && label &&
        str_has(str_from(err->text), str_format(resolution->arena, "+%s", label)))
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

/* Only resolving shows which PyTorch or JAX is taken, or that some package brings one. The verdict
 * is then given again for that one, and if it is of another series, so is the resolving. */
static bool resolve_framework(Resolution *resolution, Environment *out, Err *err) {
    const StackSpec *stack = &resolution->normalized.stack;
    if (!resolve_explained(resolution, out, err))
        return false;
    FoundFramework found = stack_find_framework(resolution, &out->packages);
    if (found.framework && !stack->framework &&
        (stack->cuda || machine_has_gpu(&resolution->machine))) {
        resolution->hints.found.framework = found.framework;
        if (!resolve_explained(resolution, out, err))
            return false;
        found = stack_find_framework(resolution, &out->packages);
    }
    if (!found.framework)
        return true;
    if (text_equal(found.label, "cpu") && stack->processor != PROCESSOR_CPU &&
        (stack->processor || stack->cuda || machine_has_gpu(&resolution->machine))) {
        err_set(err, ERR_UNFIT, "the GPU is asked for, but the indexes gave torch %s+cpu",
                found.version);
        return err_hint(
            err, "leave out the index that has it, or name the build, as in torch==2.3.1+cu121");
    }
    resolution->got_cpu_unasked =
        text_equal(found.label, "cpu") && stack->processor != PROCESSOR_CPU;
    Verdict before = resolution->verdict;
    resolution->hints.found = found;
    if (!judge(resolution, resolution->hints.keeps_conda_framework, err))
        return false;
    if (resolution->verdict.variant && !found.label) {
        err_set(err, ERR_UNFIT,
                "the indexes gave torch %s, which is not the %s build that is needed",
                found.version, resolution->verdict.variant);
        return err_hint(err, "ask for torch==%s+%s", found.version, resolution->verdict.variant);
    }
    return !changes_limits(resolution->arena, &before, &resolution->verdict) ||
           resolve_explained(resolution, out, err);
}

static Target target_of(const Request *request) {
    Target target = request->target;
    target.platform = target.platform ? target.platform : PLATFORM_LINUX;
    return target;
}

static bool load_facts(Resolution *resolution, const Request *request, Err *err) {
    Target target = target_of(request);
    target_upgrade_driver(&target, input_files_driver(resolution));
    return catalog_load(resolution->arena, request->newer_catalog, target.platform,
                        &resolution->catalog, err) &&
           machine_of_target(resolution->arena, request->newer_catalog, &target,
                             &resolution->machine, err);
}

bool resolve_name(Arena *arena, const Request *request, const char **out, Err *err) {
    Resolution resolution = {.arena = arena, .options = &(ResolveOptions){.request = request}};
    if (!load_facts(&resolution, request, err) || !normalize(&resolution, err))
        return false;
    *out = resolution.normalized.name;
    return true;
}

bool resolve_verdict(Arena *arena, const Request *request, Verdict *out, TextList *warnings,
                     Err *err) {
    Resolution resolution = {.arena = arena, .options = &(ResolveOptions){.request = request}};
    *out = (Verdict){0};
    if (!load_facts(&resolution, request, err) || !normalize(&resolution, err) ||
        !verdict_for(arena, &resolution.catalog, &resolution.normalized.stack, &resolution.machine,
                     request->policy.strict, out, err))
        return false;
    resolution.verdict = *out;
    if (!extra_files_preview(&resolution, err))
        return false;
    *out = resolution.verdict;
    list_add_all(arena, &out->notes, &resolution.normalized.notes);
    list_add_all(arena, warnings, &out->warnings);
    return verdict_check_target(arena, &resolution.machine, &out->gpu, out->cuda, warnings, err);
}

bool resolve_lock(Arena *arena, const ResolveOptions *options, Lock *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Lock lock = {.serial = options->request->serial, .target = target_of(options->request)};
    Resolution resolution = {.arena = &scratch, .options = options, .lock = &lock};
    Environment environment;

    /* Going through the lock's text makes a build from a spec and from its lock the same build. */
    if (!input_files_acquire(&resolution, err) || !load_facts(&resolution, options->request, err) ||
        !finder_open(&scratch, options->network, &resolution.finder, err) ||
        !resolve_framework(&resolution, &environment, err) ||
        !check_cpu_builds(&resolution, &environment.packages, err) ||
        !stack_complete(&resolution, &environment, err) || !extra_files_add(&resolution, err) ||
        !lock_parse(arena, json_render(&scratch, lock_to_json(&lock), JSON_ONE_LINE), out, err))
        return false;
    for (size_t i = 0; i < lock.packages.len; i++)
        if (lock.packages.items[i].url)
            out->packages.items[i].url = str_copy(arena, str_from(lock.packages.items[i].url));
    return true;
}
