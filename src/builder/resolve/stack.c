/* Makes a solution into a lock, and says what its stack amounts to. */
#include "builder/resolve/steps.h"
#include "core/base/dotted.h"
#include "core/base/text.h"

/* The last pin's files win, so a sibling project cannot overwrite the stack's TensorFlow. */
static void move_wheel_last(LockedPackages *packages, const char *project) {
    for (size_t i = 0; i + 1 < packages->len; i++) {
        LockedPackage package = packages->items[i];
        if (package.kind == PACKAGE_WHEEL && text_equal(package.name, project)) {
            packages->items[i] = packages->items[i + 1];
            packages->items[i + 1] = package;
        }
    }
}

static void note_framework_as_dependency(Arena *arena, Lock *lock) {
    for (size_t i = 0; i < lock->packages.len; i++) {
        LockedPackage package = lock->packages.items[i];
        Framework framework = tensorflow_of_project(package.name);
        if (package.kind == PACKAGE_WHEEL && framework != FRAMEWORK_NONE &&
            framework != FRAMEWORK_TENSORFLOW_CPU)
            list_add(
                arena, &lock->notes,
                str_format(
                    arena,
                    "%s %s is here only as a dependency, so it has no matching CUDA and "
                    "no caps: expect it to run on the CPU.\nTo change that, add \"tf-gpu %s\".",
                    package.name, package.version, dotted_series(arena, package.version)));
    }
}

static bool has_package_starting(const LockedPackages *packages, const char *start) {
    for (size_t i = 0; i < packages->len; i++)
        if (str_starts(str_from(packages->items[i].name), start))
            return true;
    return false;
}

/* For the CPU builds that no verdict has spoken of. */
static void note_cpu_wheels(const ResolveInputs *inputs, const Solution *solution, Lock *lock) {
    const Verdict *verdict = &solution->judgement.verdict;
    const LockedPackage *torch = packages_find(&lock->packages, "torch"),
                        *jaxlib = packages_find(&lock->packages, "jaxlib");
    bool jax_was_judged = text_equal(verdict->project, "jax");
    bool expects_gpu = jax_was_judged ? verdict->cuda_from_wheels
                                      : lock->stack.cuda || machine_has_gpu(&inputs->machine);
    if (solution->got_cpu_unasked ||
        (torch && torch->kind == PACKAGE_WHEEL && expects_gpu &&
         !text_equal(verdict->project, "torch") && inputs->catalog.platform->system->is_windows &&
         !str_has(str_from(torch->version), "+cu")))
        list_add(inputs->arena, &lock->notes,
                 "the indexes gave a CPU build of PyTorch; for the GPU, name the build, as in "
                 "torch==2.3.1+cu118");
    if (jaxlib && jaxlib->kind == PACKAGE_WHEEL && expects_gpu &&
        !has_package_starting(&lock->packages, "jax-cuda") &&
        !str_has(str_from(jaxlib->version), "+cuda"))
        list_add(inputs->arena, &lock->notes,
                 "JAX has no CUDA plug-in here, so it will run on the CPU; for the GPU, ask for "
                 "jax[cuda12] in a release from 0.4.30 on");
}

/* The toolkit that the framework cannot load gets an environment of its own, since the two have
 * files of the same name. */
static bool add_extra_cuda(const ResolveInputs *inputs, const Verdict *verdict, Lock *lock,
                           Err *err) {
    Arena *arena = inputs->arena;
    Channels *channels = NULL;
    const LockedPackages *kept = &inputs->options->kept;
    EnvironmentProblem problem = {
        .conda = {.platform = lock->target.platform, .glibc = lock->target.glibc}};
    Environment extra;
    const char *alternatives = list_join(arena, &verdict->alternatives, " or ");
    uint64_t size_before = packages_size(&lock->packages);
    problem_add_from_stack(arena, &problem.conda.requirements, &verdict->extra_cuda->conda);
    problem_prefer_kept(arena, kept, EXTRA_CUDA_FOLDER, &problem.conda.preferred);
    if (!solve_channels(inputs, &channels, err))
        return false;
    if (!environment_resolve(arena, inputs->context, channels, &problem, &extra, err)) {
        if (err->kind == ERR_UNFIT)
            err_hint(err, "%s; use %s", verdict->mismatch, alternatives);
        return false;
    }
    for (size_t i = 0; i < extra.packages.len; i++) {
        extra.packages.items[i].into = EXTRA_CUDA_FOLDER;
        VEC_PUSH(arena, &lock->packages, extra.packages.items[i]);
    }
    lock->stack.extra_cuda = verdict->extra_cuda->series;
    list_add(
        arena, &lock->notes,
        str_format(arena,
                   "%s.\nIt gets the real CUDA %s runtime, with cuDNN built for that. The CUDA %s "
                   "runtime goes under PREFIX/" EXTRA_CUDA_FOLDER ", which costs %s.\n"
                   "To avoid that, use %s.",
                   verdict->mismatch, verdict->cuda, verdict->extra_cuda->series,
                   size_label(packages_size(&lock->packages) - size_before).text, alternatives));
    return true;
}

static const char *version_of(const LockedPackages *packages, const char *name) {
    const LockedPackage *package = name ? packages_find(packages, name) : NULL;
    return package ? package->version : NULL;
}

/* NVIDIA's wheels end in their CUDA's major version, but for most of those of 13. */
static const char *nvidia_version(Arena *arena, const LockedPackages *packages, const char *project,
                                  const char *cuda) {
    const char *suffixed =
        str_format(arena, "%s-cu%s", project,
                   cuda ? str_format(arena, "%u", (unsigned)dotted_part(cuda, 0)) : "");
    for (size_t i = 0; i < packages->len; i++) {
        const char *name = packages->items[i].name;
        if (text_equal(name, project) || str_starts(str_from(name), suffixed))
            return packages->items[i].version;
    }
    return NULL;
}

static bool describe_cuda(const ResolveInputs *inputs, const Verdict *verdict,
                          const LockedPackages *packages, Stack *stack, Err *err) {
    Arena *arena = inputs->arena;
    stack->cuda = verdict->cuda;
    stack->cudnn = version_of(packages, "cudnn");
    stack->libraries = verdict->libraries;
    stack->modules = verdict->libraries.len > 0 ? inputs->catalog.cuda_modules : (TextList){0};
    if (!verdict->cuda_from_wheels)
        return true;
    /* Wheels that are asked for by range are often of a later CUDA than the framework's own. */
    const char *runtime = nvidia_version(arena, packages, "nvidia-cuda-runtime", verdict->cuda);
    const char *cudnn = nvidia_version(arena, packages, "nvidia-cudnn", verdict->cuda);
    stack->cuda = runtime ? dotted_series(arena, runtime) : verdict->cuda;
    stack->cudnn = cudnn ? cudnn : verdict->cudnn;
    if (runtime || !text_equal(verdict->project, "jax") || verdict->status == STATUS_UNKNOWN)
        return true;
    err_set(err, ERR_UNFIT, "%s brings no CUDA here, so the GPU would go unused", stack->framework);
    return err_hint(err, "take a later release");
}

static void leave_cuda_to_host(Arena *arena, const Verdict *verdict, Lock *lock) {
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

static void note_extra_toolkit(Arena *arena, const Verdict *verdict, Lock *lock) {
    lock->stack.extra_cuda = verdict->extra_cuda->series;
    list_add(arena, &lock->notes,
             str_format(arena,
                        "%s.\nIt gets the real CUDA %s, with cuDNN built for that. CUDA %s goes "
                        "under PREFIX/" EXTRA_CUDA_FOLDER
                        ", and is the one that nvcc and CUDA_HOME stand for.\nTo avoid a second "
                        "toolkit, use %s.",
                        verdict->mismatch, verdict->cuda, verdict->extra_cuda->series,
                        list_join(arena, &verdict->alternatives, " or ")));
}

/* conda takes a CPU build without a word when the GPU one does not fit the rest. */
static bool check_cpu_builds(const ResolveInputs *inputs, const Solution *solution, TextList *notes,
                             Err *err) {
    Arena *arena = inputs->arena;
    const Judgement *judgement = &solution->judgement;
    const LockedPackages *packages = &solution->environment.packages;
    const RequestedPackages *requirements = &judgement->normalized.conda;
    for (size_t i = 0;
         (judgement->normalized.conda_cuda || judgement->verdict.cuda) && i < requirements->len;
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
        if (inputs->request->policy.strict)
            return false;
        list_add(arena, notes, str_format(arena, "%s; %s", err->text, err->hint));
    }
    return true;
}

bool stack_make_lock(const ResolveInputs *inputs, const Solution *solution, Lock *out, Err *err) {
    Arena *arena = inputs->arena;
    const Judgement *judgement = &solution->judgement;
    const Environment *environment = &solution->environment;
    const Verdict *verdict = &judgement->verdict;
    bool from_nvidia = judgement->normalized.stack.cuda_from == CUDA_FROM_NVIDIA;
    bool has_no_source = inputs->request->policy.wheels_only && !from_nvidia;
    *out = (Lock){.serial = inputs->request->serial,
                  .target = inputs->target,
                  .notes = solution->notes,
                  .packages = environment->packages};
    out->target.glibc = solution->glibc;
    out->env = inputs->request->env;
    if (out->env.len > 0)
        list_add(arena, &out->features, FEATURE_ENV);
    if (!check_cpu_builds(inputs, solution, &out->notes, err))
        return false;
    if (tensorflow_of_project(verdict->project))
        move_wheel_last(&out->packages, verdict->project);
    else
        note_framework_as_dependency(arena, out);
    const char *framework = version_of(&out->packages, verdict->project);
    out->stack = (Stack){
        .framework = framework ? str_format(arena, "%s %s", verdict->project, framework) : NULL,
        .python = environment->python};
    if (has_no_source && verdict->cuda && !verdict->cuda_from_wheels)
        leave_cuda_to_host(arena, verdict, out);
    else if (!describe_cuda(inputs, verdict, &out->packages, &out->stack, err))
        return false;
    out->stack.gpu =
        catalog_gpu_needs(&inputs->catalog, verdict->gpu, out->stack.cuda, out->stack.cudnn);
    if (verdict->extra_cuda && from_nvidia)
        note_extra_toolkit(arena, verdict, out);
    else if (verdict->extra_cuda && !has_no_source && !add_extra_cuda(inputs, verdict, out, err))
        return false;
    list_add_all(arena, &out->notes, &judgement->normalized.notes);
    list_add_all(arena, &out->notes, &verdict->notes);
    list_add_all(arena, &out->notes, &verdict->warnings);
    note_cpu_wheels(inputs, solution, out);
    list_add_all(arena, &out->notes, &environment->notes);
    return true;
}
