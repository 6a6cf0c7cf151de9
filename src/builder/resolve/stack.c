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
    const char *alternatives = msg_join(arena, &verdict->alternatives, " or ");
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
    list_add(arena, &lock->notes,
             msg_format(
                 arena,
                 "%s.\nThe bundle therefore has the real CUDA %s runtime, with cuDNN built for it. "
                 "The CUDA %s runtime goes under PREFIX/%s, which adds %s.\nTo avoid that, use %s.",
                 verdict->mismatch, verdict->cuda, verdict->extra_cuda->series, EXTRA_CUDA_FOLDER,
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
    return err_hint(err, "ask for a later release");
}

static void leave_cuda_to_host(Arena *arena, const Verdict *verdict, Lock *lock) {
    lock->stack.host_cuda =
        verdict->cudnn ? msg_format(arena, "CUDA %s and cuDNN %s", verdict->cuda, verdict->cudnn)
                       : str_format(arena, "CUDA %s", verdict->cuda);
    if (verdict->mismatch)
        list_add(arena, &lock->notes, verdict->mismatch);
    list_add(
        arena, &lock->notes,
        msg_format(
            arena,
            "these wheels bring no CUDA: unless the target has %s on its library path, the GPU "
            "will go unused.\nTo bundle them, leave out --wheels-only.",
            lock->stack.host_cuda));
}

static void note_extra_toolkit(Arena *arena, const Verdict *verdict, Lock *lock) {
    lock->stack.extra_cuda = verdict->extra_cuda->series;
    list_add(arena, &lock->notes,
             msg_format(arena,
                        "%s.\nThe bundle therefore has the real CUDA %s, with cuDNN built for it. "
                        "CUDA %s goes under PREFIX/%s, and nvcc and CUDA_HOME belong to that "
                        "one.\nTo avoid a second toolkit, use %s.",
                        verdict->mismatch, verdict->cuda, verdict->extra_cuda->series,
                        EXTRA_CUDA_FOLDER, msg_join(arena, &verdict->alternatives, " or ")));
}

/* The verdict's, for the CUDA that was taken. The user may have overridden a faulty cuBLAS. */
static GpuNeeds gpu_needs_of(const ResolveInputs *inputs, const Verdict *verdict,
                             const Lock *lock) {
    GpuNeeds needs =
        catalog_gpu_needs(&inputs->catalog, verdict->gpu, lock->stack.cuda, lock->stack.cudnn);
    if (!dotted_agree(
            nvidia_version(inputs->arena, &lock->packages, "nvidia-cublas", lock->stack.cuda),
            lock->stack.cuda))
        needs.fails_on = (TextList){0};
    for (const GpuNeeds *other = verdict->gpu.packages.items;
         other != VEC_END(&verdict->gpu.packages); other++)
        gpu_needs_add_package(inputs->arena, &needs, *other);
    return needs;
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
    out->cpu_only = inputs->request->cpu_only;
    list_sort(&out->cpu_only);
    if (tensorflow_of_project(verdict->project))
        move_wheel_last(&out->packages, verdict->project);
    const char *framework = version_of(&out->packages, verdict->project);
    out->stack = (Stack){
        .framework = framework ? str_format(arena, "%s %s", verdict->project, framework) : NULL,
        .python = environment->python};
    if (has_no_source && verdict->cuda && !verdict->cuda_from_wheels)
        leave_cuda_to_host(arena, verdict, out);
    else if (!describe_cuda(inputs, verdict, &out->packages, &out->stack, err))
        return false;
    out->stack.gpu = gpu_needs_of(inputs, verdict, out);
    if (verdict->extra_cuda && from_nvidia)
        note_extra_toolkit(arena, verdict, out);
    else if (verdict->extra_cuda && !has_no_source && !add_extra_cuda(inputs, verdict, out, err))
        return false;
    list_add_all(arena, &out->notes, &judgement->normalized.notes);
    list_add_all(arena, &out->notes, &verdict->notes);
    list_add_all(arena, &out->notes, &verdict->other_stacks);
    list_add_all(arena, &out->notes, &verdict->warnings);
    list_add_all(arena, &out->warnings, &verdict->warnings);
    if (solution->got_cpu_unasked)
        list_add(arena, &out->notes,
                 N_("the indexes gave a CPU build of PyTorch; for the GPU, name the build, as in "
                    "torch==2.3.1+cu118"));
    list_add_all(arena, &out->notes, &inputs->amendments.notes);
    if (judge_is_cpu_only(inputs, verdict->project))
        out->stack = (Stack){.framework = out->stack.framework, .python = out->stack.python};
    bundled_cuda_describe(inputs, out);
    list_add_all(arena, &out->notes, &environment->notes);
    return true;
}
