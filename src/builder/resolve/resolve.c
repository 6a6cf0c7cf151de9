#include "builder/resolve/retarget_export.h"
#include "builder/resolve/steps.h"
#include "builder/sources/conda/explicit.h"
#include "core/base/dotted.h"

/* Where a site's own channels stand in for conda-forge, they do so for "conda-forge::name" too. */
static void drop_absent_channel(const Remotes *channels, Wants *wants) {
    for (size_t i = 0; i < channels->len; i++)
        if (text_equal(channels->items[i].name, MAIN_CHANNEL))
            return;
    for (size_t i = 0; i < wants->len; i++)
        if (str_starts(str_from(wants->items[i].text), MAIN_CHANNEL "::"))
            wants->items[i].text += strlen(MAIN_CHANNEL "::");
}

static bool read_intent(Resolution *resolution, Err *err) {
    return intent_read(resolution->arena, &resolution->catalog, resolution->order->request,
                       resolution->hints, &resolution->intent, err);
}

static bool give_verdict(Resolution *resolution, Err *err) {
    return verdict_for(resolution->arena, &resolution->catalog, &resolution->intent.stack,
                       &resolution->machine, resolution->order->request->policy.strict,
                       &resolution->verdict, err);
}

static bool judge(Resolution *resolution, bool keeps_conda_framework, Err *err) {
    const ResolveOrder *order = resolution->order;
    StackSpec *stack = &resolution->intent.stack;
    resolution->hints.keeps_conda_framework = keeps_conda_framework;
    if (!read_intent(resolution, err))
        return false;
    resolution->lock->name =
        resolution->lock->name ? resolution->lock->name : resolution->intent.name;
    if (resolution->intent.framework_awaits_python &&
        (!problem_choose_python(resolution, err) || !read_intent(resolution, err)))
        return false;
    drop_absent_channel(&order->network->channels.remotes, &resolution->intent.conda);
    for (size_t i = 0; i < order->kept.len; i++)
        if (tensorflow_of_project(framework_project(stack->framework))
                ? tensorflow_of_project(order->kept.items[i].name) != FRAMEWORK_NONE
                : text_equal(order->kept.items[i].name, framework_project(stack->framework)))
            stack->preferred_series =
                dotted_series(resolution->arena, order->kept.items[i].version);
    cargo_givens_shape_stack(resolution, stack);
    if (!give_verdict(resolution, err))
        return false;
    stack->has_own_cudnn = cargo_givens_have_cudnn(resolution);
    return !stack->has_own_cudnn || give_verdict(resolution, err);
}

static bool resolve_wheels_only(Resolution *resolution, Environment *out, Err *err) {
    const Wants *conda = &resolution->intent.conda;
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
    const ResolveOrder *order = resolution->order;
    Target *target = &resolution->lock->target;
    EnvironmentProblem problem;
    Pins pins;
    if (!problem_state(resolution, &problem, err) ||
        !explicit_pin(resolution->arena, order->network, &order->request->conda, &pins, err))
        return false;
    for (size_t i = 0; target->glibc && i < pins.len; i++) {
        const Pin *pin = &pins.items[i];
        if (order->request->target.glibc && dotted_compare(pin->glibc, target->glibc) > 0) {
            err_set(err, ERR_UNFIT, "%s: %s needs glibc %s, and the target has %s",
                    order->request->conda.items[i].origin, pin->file, pin->glibc, target->glibc);
            return err_hint(err,
                            "give an environment.yml instead, so that other builds can be chosen");
        }
        target->glibc = dotted_later(target->glibc, pin->glibc);
    }
    problem.fixed = &pins;
    problem.wheels.python.glibc = target->glibc;
    return environment_resolve(resolution->arena, order->network, NULL, &problem, out, err);
}

static bool resolve_export(Resolution *resolution, Environment *out, Err *err) {
    Arena *arena = resolution->arena;
    const Request *request = resolution->order->request;
    const Want *framework = resolution->intent.conda_framework;
    Lock *lock = resolution->lock;
    EnvironmentProblem problem;
    bool has_its_build = false;
    if ((framework &&
         !transplant_finds_build(arena, &resolution->channels, framework, &has_its_build, err)) ||
        (has_its_build && !judge(resolution, true, err)) ||
        !problem_state(resolution, &problem, err))
        return false;
    Export export = {resolution->intent.conda, lock->target.glibc && !request->target.glibc,
                     request->policy.strict};
    if (!transplant(arena, &resolution->catalog, &resolution->channels, &export, &problem,
                    &lock->notes, err))
        return false;
    lock->target.glibc = problem.wheels.python.glibc = problem.conda.glibc;
    if (!environment_resolve(arena, resolution->order->network, &resolution->channels, &problem,
                             out, err))
        return false;
    if (request->conda_form == CONDA_EXPLICIT)
        list_add(arena, &lock->notes,
                 "the explicit list is solved again from the channels, being for another platform "
                 "or not all that conda must bring");
    transplant_note_changes(arena, &export.exported, &out->pins, &lock->notes);
    return explicit_check_hashes(&request->conda, &out->pins, err);
}

/* conda takes a CPU build without a word when the GPU one does not fit the rest. */
static bool check_cpu_builds(Resolution *resolution, const Pins *pins, Err *err) {
    Arena *arena = resolution->arena;
    const Wants *wants = &resolution->intent.conda;
    for (size_t i = 0;
         (resolution->intent.conda_cuda || resolution->verdict.cuda) && i < wants->len; i++) {
        MatchSpec spec;
        if (!matchspec_parse(arena, str_from(wants->items[i].text), &spec, err))
            return false;
        const Pin *pin = pins_find(pins, spec.name);
        if (!pin || !str_has(str_from(json_get_text(pin->record, "build")), "cpu") ||
            str_has(str_from(wants->items[i].text), "cpu"))
            continue;
        err_set(err, ERR_UNFIT, "CUDA is asked for, but conda's %s %s is a CPU build", pin->name,
                pin->version);
        err_hint(err, "to insist on a GPU build, or to see why none fits, ask for %s=*=*cuda*",
                 pin->name);
        if (resolution->order->request->policy.strict)
            return false;
        list_add(arena, &resolution->lock->notes,
                 str_format(arena, "%s; %s", err->text, err->hint));
    }
    return true;
}

/* The list can stand as it is unless the catalog or an option has a say in conda's packages. */
static bool takes_list_as_it_is(const Resolution *resolution) {
    const Request *request = resolution->order->request;
    const Intent *intent = &resolution->intent;
    return request->conda_form == CONDA_EXPLICIT &&
           explicit_is_for(&request->conda, resolution->lock->target.platform) &&
           intent->conda.len == request->conda.len && !resolution->verdict.cuda;
}

static bool resolve_environment(Resolution *resolution, Environment *out, Err *err) {
    const ResolveOrder *order = resolution->order;
    CondaForm form = order->request->conda_form;
    EnvironmentProblem problem;
    resolution->lock->notes = (TextList){0};
    resolution->lock->target.glibc = order->request->target.glibc;
    if (!judge(resolution, form == CONDA_EXPLICIT, err))
        return false;
    if (order->request->policy.wheels_only)
        return resolve_wheels_only(resolution, out, err);
    if (takes_list_as_it_is(resolution))
        return resolve_explicit(resolution, out, err);
    if (!resolution->has_channels &&
        !channels_load(resolution->arena, order->network, resolution->lock->target.platform,
                       &resolution->channels, err))
        return false;
    resolution->has_channels = true;
    if (resolution->intent.is_export)
        return judge(resolution, false, err) && resolve_export(resolution, out, err);
    if (!problem_state(resolution, &problem, err))
        return false;
    wants_add_all(resolution->arena, &problem.conda.wants, &resolution->intent.conda);
    return environment_resolve(resolution->arena, order->network, &resolution->channels, &problem,
                               out, err);
}

static bool resolve_explained(Resolution *resolution, Environment *out, Err *err) {
    if (resolve_environment(resolution, out, err))
        return true;
    const StackSpec *stack = &resolution->intent.stack;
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
    const StackSpec *stack = &resolution->intent.stack;
    if (!resolve_explained(resolution, out, err))
        return false;
    FoundFramework found = stack_find_framework(resolution, &out->pins);
    if (found.framework && !stack->framework &&
        (stack->cuda || machine_has_gpu(&resolution->machine))) {
        resolution->hints.found.framework = found.framework;
        if (!resolve_explained(resolution, out, err))
            return false;
        found = stack_find_framework(resolution, &out->pins);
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
    target_upgrade_driver(&target, cargo_givens_driver(resolution));
    return catalog_load(resolution->arena, request->newer_catalog, target.platform,
                        &resolution->catalog, err) &&
           machine_of_target(resolution->arena, request->newer_catalog, &target,
                             &resolution->machine, err);
}

bool compile_name(Arena *arena, const Request *request, const char **out, Err *err) {
    Resolution resolution = {arena, &(ResolveOrder){request}};
    if (!load_facts(&resolution, request, err) || !read_intent(&resolution, err))
        return false;
    *out = resolution.intent.name;
    return true;
}

bool compile_verdict(Arena *arena, const Request *request, Verdict *out, TextList *warnings,
                     Err *err) {
    Resolution resolution = {arena, &(ResolveOrder){request}};
    *out = (Verdict){0};
    if (!load_facts(&resolution, request, err) || !read_intent(&resolution, err) ||
        !verdict_for(arena, &resolution.catalog, &resolution.intent.stack, &resolution.machine,
                     request->policy.strict, out, err))
        return false;
    resolution.verdict = *out;
    if (!cargo_pins_foresee(&resolution, err))
        return false;
    *out = resolution.verdict;
    list_add_all(arena, &out->notes, &resolution.intent.notes);
    list_add_all(arena, warnings, &out->warnings);
    return verdict_check_target(arena, &resolution.machine, &out->gpu, out->cuda, warnings, err);
}

bool compile_resolve(Arena *arena, const ResolveOrder *order, Lock *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Lock lock = {.serial = order->request->serial, .target = target_of(order->request)};
    Resolution resolution = {&scratch, order, .lock = &lock};
    Environment environment;

    /* Going through the lock's text makes a build from a spec and from its lock the same build. */
    if (!cargo_givens_bring(&resolution, err) || !load_facts(&resolution, order->request, err) ||
        !finder_open(&scratch, order->network, &resolution.finder, err) ||
        !resolve_framework(&resolution, &environment, err) ||
        !check_cpu_builds(&resolution, &environment.pins, err) ||
        !stack_complete(&resolution, &environment, err) || !cargo_pins_complete(&resolution, err) ||
        !lock_parse(arena, json_render(&scratch, lock_to_json(&lock), JSON_ONE_LINE), out, err))
        return false;
    for (size_t i = 0; i < lock.pins.len; i++)
        if (lock.pins.items[i].url)
            out->pins.items[i].url = str_copy(arena, str_from(lock.pins.items[i].url));
    return true;
}
