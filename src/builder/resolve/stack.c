#include "builder/resolve/steps.h"
#include "core/base/dotted.h"
#include "core/base/text.h"

/* The last pin's files win, so a sibling project cannot overwrite the stack's TensorFlow. */
static void move_wheel_last(Pins *pins, const char *project) {
    for (size_t i = 0; i + 1 < pins->len; i++) {
        Pin pin = pins->items[i];
        if (pin.kind == PIN_WHEEL && text_equal(pin.name, project)) {
            pins->items[i] = pins->items[i + 1];
            pins->items[i + 1] = pin;
        }
    }
}

static void note_framework_as_dependency(Arena *arena, Lock *lock) {
    for (size_t i = 0; i < lock->pins.len; i++) {
        Pin pin = lock->pins.items[i];
        Framework framework = tensorflow_of_project(pin.name);
        if (pin.kind == PIN_WHEEL && framework != FRAMEWORK_NONE &&
            framework != FRAMEWORK_TENSORFLOW_CPU)
            list_add(
                arena, &lock->notes,
                str_format(
                    arena,
                    "%s %s is here only as a dependency, so it has no matching CUDA and "
                    "no caps: expect it to run on the CPU.\nTo change that, add \"tf-gpu %s\".",
                    pin.name, pin.version, dotted_series(arena, pin.version)));
    }
}

static bool has_pin_starting(const Pins *pins, const char *start) {
    for (size_t i = 0; i < pins->len; i++)
        if (str_starts(str_from(pins->items[i].name), start))
            return true;
    return false;
}

/* For the CPU builds that no verdict has spoken of. */
static void note_cpu_wheels(const Resolution *resolution) {
    const Verdict *verdict = &resolution->verdict;
    Lock *lock = resolution->lock;
    const Pin *torch = pins_find(&lock->pins, "torch"), *jaxlib = pins_find(&lock->pins, "jaxlib");
    bool jax_was_judged = text_equal(verdict->project, "jax");
    bool expects_gpu = jax_was_judged ? verdict->cuda_from_wheels
                                      : lock->stack.cuda || machine_has_gpu(&resolution->machine);
    if (resolution->got_cpu_unasked ||
        (torch && torch->kind == PIN_WHEEL && expects_gpu &&
         !text_equal(verdict->project, "torch") && resolution->catalog.windows &&
         !str_has(str_from(torch->version), "+cu")))
        list_add(resolution->arena, &lock->notes,
                 "the indexes gave a CPU build of PyTorch; for the GPU, name the build, as in "
                 "torch==2.3.1+cu118");
    if (jaxlib && jaxlib->kind == PIN_WHEEL && expects_gpu &&
        !has_pin_starting(&lock->pins, "jax-cuda") && !str_has(str_from(jaxlib->version), "+cuda"))
        list_add(resolution->arena, &lock->notes,
                 "JAX has no CUDA plug-in here, so it will run on the CPU; for the GPU, ask for "
                 "jax[cuda12] in a release from 0.4.30 on");
}

/* The toolkit that the framework cannot load gets an environment of its own, since the two have
 * files of the same name. */
static bool add_extra_cuda(Resolution *resolution, Err *err) {
    Arena *arena = resolution->arena;
    const Verdict *verdict = &resolution->verdict;
    const Pins *kept = &resolution->order->kept;
    Lock *lock = resolution->lock;
    EnvironmentProblem problem = {
        .conda = {.platform = lock->target.platform, .glibc = lock->target.glibc}};
    Environment extra;
    const char *alternatives = list_join(arena, &verdict->alternatives, " or ");
    uint64_t size_before = pins_size(&lock->pins);
    problem_add_from_stack(arena, &problem.conda.wants, &verdict->extra_cuda->conda);
    problem_prefer_kept(arena, kept, EXTRA_CUDA_FOLDER, &problem.conda.preferred);
    if (!environment_resolve(arena, resolution->order->network, &resolution->channels, &problem,
                             &extra, err)) {
        if (err->kind == ERR_UNFIT)
            err_hint(err, "%s; use %s", verdict->mismatch, alternatives);
        return false;
    }
    for (size_t i = 0; i < extra.pins.len; i++) {
        extra.pins.items[i].into = EXTRA_CUDA_FOLDER;
        VEC_PUSH(arena, &lock->pins, extra.pins.items[i]);
    }
    lock->stack.extra_cuda = verdict->extra_cuda->series;
    list_add(
        arena, &lock->notes,
        str_format(arena,
                   "%s.\nIt gets the real CUDA %s runtime, with cuDNN built for that. The CUDA %s "
                   "runtime goes under PREFIX/" EXTRA_CUDA_FOLDER ", which costs %s.\n"
                   "To avoid that, use %s.",
                   verdict->mismatch, verdict->cuda, verdict->extra_cuda->series,
                   size_label(pins_size(&lock->pins) - size_before).text, alternatives));
    return true;
}

static const char *version_of(const Pins *pins, const char *name) {
    const Pin *pin = name ? pins_find(pins, name) : NULL;
    return pin ? pin->version : NULL;
}

/* NVIDIA's wheels end in their CUDA's major version, but for most of those of 13. */
static const char *nvidia_version(Arena *arena, const Pins *pins, const char *project,
                                  const char *cuda) {
    const char *suffixed =
        str_format(arena, "%s-cu%s", project,
                   cuda ? str_format(arena, "%u", (unsigned)dotted_part(cuda, 0)) : "");
    for (size_t i = 0; i < pins->len; i++) {
        const char *name = pins->items[i].name;
        if (text_equal(name, project) || str_starts(str_from(name), suffixed))
            return pins->items[i].version;
    }
    return NULL;
}

FoundFramework stack_find_framework(const Resolution *resolution, const Pins *pins) {
    Arena *arena = resolution->arena;
    Framework named = resolution->intent.stack.framework;
    const Pin *pin = pins_find(pins, named == FRAMEWORK_JAX ? "jax" : "torch");
    Str version, label;
    if (!pin || pin->kind != PIN_WHEEL || tensorflow_of_project(framework_project(named)))
        return (FoundFramework){0};
    str_cut(str_from(pin->version), "+", &version, &label);
    return (FoundFramework){named ? named : FRAMEWORK_PYTORCH, str_copy(arena, version),
                            label.len > 0 ? str_copy(arena, label) : NULL};
}

static bool describe_cuda(const Resolution *resolution, Stack *stack, Err *err) {
    Arena *arena = resolution->arena;
    const Verdict *verdict = &resolution->verdict;
    const Pins *pins = &resolution->lock->pins;
    stack->cuda = verdict->cuda;
    stack->cudnn = version_of(pins, "cudnn");
    stack->libraries = verdict->libraries;
    stack->modules = verdict->libraries.len > 0 ? resolution->catalog.cuda_modules : (TextList){0};
    if (!verdict->cuda_from_wheels)
        return true;
    /* Wheels that are asked for by range are often of a later CUDA than the framework's own. */
    const char *runtime = nvidia_version(arena, pins, "nvidia-cuda-runtime", verdict->cuda);
    const char *cudnn = nvidia_version(arena, pins, "nvidia-cudnn", verdict->cuda);
    stack->cuda = runtime ? dotted_series(arena, runtime) : verdict->cuda;
    stack->cudnn = cudnn ? cudnn : verdict->cudnn;
    if (runtime || !text_equal(verdict->project, "jax") || verdict->status == STATUS_UNKNOWN)
        return true;
    err_set(err, ERR_UNFIT, "%s brings no CUDA here, so the GPU would go unused", stack->framework);
    return err_hint(err, "take a later release");
}

static void leave_cuda_to_host(const Resolution *resolution) {
    Arena *arena = resolution->arena;
    const Verdict *verdict = &resolution->verdict;
    Lock *lock = resolution->lock;
    lock->stack.host_cuda =
        verdict->cudnn ? str_format(arena, "CUDA %s and cuDNN %s", verdict->cuda, verdict->cudnn)
                       : str_format(arena, "CUDA %s", verdict->cuda);
    if (verdict->mismatch)
        list_add(arena, &lock->notes, verdict->mismatch);
    list_add(
        arena, &lock->notes,
        str_format(
            arena,
            "these wheels bring no CUDA: unless the target has %s on its library path, the GPU "
            "will go unused.\nTo bundle them, leave out --wheels-only.",
            lock->stack.host_cuda));
}

static void note_extra_toolkit(const Resolution *resolution) {
    Arena *arena = resolution->arena;
    const Verdict *verdict = &resolution->verdict;
    resolution->lock->stack.extra_cuda = verdict->extra_cuda->series;
    list_add(arena, &resolution->lock->notes,
             str_format(arena,
                        "%s.\nIt gets the real CUDA %s, with cuDNN built for that. CUDA %s goes "
                        "under PREFIX/" EXTRA_CUDA_FOLDER
                        ", and is the one that nvcc and CUDA_HOME stand for.\nTo avoid a second "
                        "toolkit, use %s.",
                        verdict->mismatch, verdict->cuda, verdict->extra_cuda->series,
                        list_join(arena, &verdict->alternatives, " or ")));
}

bool stack_complete(Resolution *resolution, const Environment *environment, Err *err) {
    Arena *arena = resolution->arena;
    const Verdict *verdict = &resolution->verdict;
    Lock *lock = resolution->lock;
    bool from_nvidia = resolution->intent.stack.cuda_from == CUDA_FROM_NVIDIA;
    bool has_no_source = resolution->order->request->policy.wheels_only && !from_nvidia;
    lock->pins = environment->pins;
    if (tensorflow_of_project(verdict->project))
        move_wheel_last(&lock->pins, verdict->project);
    else
        note_framework_as_dependency(arena, lock);
    const char *framework = version_of(&lock->pins, verdict->project);
    lock->stack =
        (Stack){framework ? str_format(arena, "%s %s", verdict->project, framework) : NULL,
                environment->python};
    if (has_no_source && verdict->cuda && !verdict->cuda_from_wheels)
        leave_cuda_to_host(resolution);
    else if (!describe_cuda(resolution, &lock->stack, err))
        return false;
    lock->stack.gpu =
        catalog_gpu_needs(&resolution->catalog, verdict->gpu, lock->stack.cuda, lock->stack.cudnn);
    if (verdict->extra_cuda && from_nvidia)
        note_extra_toolkit(resolution);
    else if (verdict->extra_cuda && !has_no_source && !add_extra_cuda(resolution, err))
        return false;
    list_add_all(arena, &lock->notes, &resolution->intent.notes);
    list_add_all(arena, &lock->notes, &verdict->notes);
    list_add_all(arena, &lock->notes, &verdict->warnings);
    note_cpu_wheels(resolution);
    list_add_all(arena, &lock->notes, &environment->notes);
    return true;
}
