/* The frameworks among the wheels that the verdict did not know of, or knew only by their series.
 */
#include "builder/resolve/steps.h"
#include "core/base/dotted.h"

static Amendments naming(Arena *arena, const char *requirement, const char *note) {
    Amendments named = {0};
    VEC_PUSH(arena, &named.frameworks,
             (RequestedPackage){.text = requirement, .origin = N_("the stack")});
    if (note)
        list_add(arena, &named.notes, note);
    return named;
}

static const LockedPackage *wheel_for_gpu(const LockReview *review, const char *project) {
    const LockedPackage *package = packages_find(&review->lock->packages, project);
    return package && package->kind == PACKAGE_WHEEL && !lock_is_cpu_only(review->lock, project)
               ? package
               : NULL;
}

static bool was_judged(const LockReview *review, Framework framework) {
    const NormalizedRequest *normalized = &review->solution->judgement.normalized;
    for (size_t i = 0; i < normalized->others.len; i++)
        if (normalized->others.items[i].framework == framework)
            return true;
    return normalized->stack.framework == framework;
}

/* A wheel that is not the maker's may lack the extra that brings CUDA. */
static void review_cuda_extra(LockReview *review, const LockedPackage *package) {
    const char *extra = review->solution->judgement.verdict.extra;
    if (!extra || packages_cuda_runtime(&review->lock->packages, NULL))
        return;
    VEC_PUSH(review->arena, &review->findings,
             (Finding){.weight = FINDING_REFUSES,
                       .text = msg_format(review->arena,
                                          "the extra '%s' of %s %s brings no CUDA here, so it "
                                          "would run on the CPU",
                                          extra, package->name, package->version),
                       .hint = msg_format(review->arena, "add --cuda-from conda; or, %s",
                                          hint_cpu_only(review->arena, "tensorflow"))});
}

static void review_tensorflow(LockReview *review) {
    Arena *arena = review->arena;
    const LockedPackage *package = wheel_for_gpu(review, "tensorflow");
    package = package ? package : wheel_for_gpu(review, "tensorflow-gpu");
    if (!package)
        return;
    if (tensorflow_of_project(review->solution->judgement.verdict.project)) {
        review_cuda_extra(review, package);
        return;
    }
    const char *note = N_("TensorFlow comes as a dependency, and gets its CUDA and version limits "
                          "as if it were named; to leave out CUDA, add --cpu-only tensorflow");
    Finding finding = {
        .weight = review->names_gpu ? FINDING_REFUSES : FINDING_WARNS,
        .text = msg_format(arena,
                           "%s %s is here only as a dependency, so it has no matching CUDA and no "
                           "version limits: expect it to run on the CPU",
                           package->name, package->version),
        .hint = msg_format(
            arena, "for the GPU, add \"tf-gpu %s\", which shows what prevents it; or, %s",
            dotted_series(arena, package->version), hint_cpu_only(arena, "tensorflow"))};
    VEC_PUSH(
        arena, &finding.remedies,
        naming(arena,
               str_format(arena, "%s==%s.*", package->name, dotted_series(arena, package->version)),
               note));
    if (review->names_gpu)
        VEC_PUSH(arena, &finding.remedies, naming(arena, package->name, note));
    VEC_PUSH(arena, &review->findings, finding);
}

/* `label` is the build that was taken, or NULL for the main index's. */
static void judge_release(LockReview *review, Framework framework, const LockedPackage *package,
                          const char *label) {
    const ResolveInputs *inputs = review->inputs;
    Arena *arena = review->arena;
    Str version = str_from(package->version);
    FrameworkClues clues = {.request = inputs->request,
                            .found = {.framework = framework,
                                      .version = str_copy(arena, str_take_until(&version, "+")),
                                      .label = label}};
    StackSpec spec = {0};
    Verdict verdict;
    Err err = {0};
    if (!wheel_framework_lift(arena, &inputs->catalog, &clues, &spec, &err) ||
        !verdict_for(arena, &inputs->catalog, &spec, &inputs->machine, false, &verdict, &err)) {
        VEC_PUSH(arena, &review->findings,
                 (Finding){.weight = FINDING_REFUSES,
                           .text = str_copy(arena, str_from(err.text)),
                           .hint = str_copy(arena, str_from(err.hint))});
        return;
    }
    GpuNeeds needs = verdict.gpu;
    needs.name = package->name;
    needs.version = package->version;
    needs.cuda = verdict.cuda;
    if (needs.driver_floor)
        gpu_needs_add_package(arena, &review->lock->stack.gpu, needs);
}

static void review_pytorch(LockReview *review) {
    Arena *arena = review->arena;
    const Verdict *verdict = &review->solution->judgement.verdict;
    const LockedPackage *package = wheel_for_gpu(review, "torch");
    if (!package || text_equal(verdict->project, "torch"))
        return;
    const char *label = strchr(package->version, '+') ? strchr(package->version, '+') + 1 : NULL;
    bool is_for_cpu = label
                          ? text_equal(label, "cpu")
                          : catalog_pytorch_is_for_cpu(&review->inputs->catalog, package->version);
    if (!was_judged(review, FRAMEWORK_PYTORCH)) {
        bool matters = is_for_cpu ? review->names_gpu : verdict->extra != NULL;
        Finding finding = {
            .weight = matters ? FINDING_REFUSES : FINDING_QUIET,
            .text =
                msg_format(arena,
                           is_for_cpu ? N_("torch %s comes as a dependency, and is a CPU build")
                                      : N_("torch %s comes as a dependency, and its CUDA clashes "
                                           "with the first framework's"),
                           package->version),
            .hint = msg_format(arena, "add \"torch\" to see which releases go together; or, %s",
                               hint_cpu_only(arena, "torch"))};
        VEC_PUSH(arena, &finding.remedies, naming(arena, "torch", NULL));
        VEC_PUSH(arena, &review->findings, finding);
    }
    if (!is_for_cpu)
        judge_release(review, FRAMEWORK_PYTORCH, package, label);
}

/* "cuda12" for jax-cuda12-plugin; NULL if there is none. */
static const char *jax_plugin(Arena *arena, const LockedPackages *packages) {
    for (const LockedPackage *package = packages->items; package != VEC_END(packages); package++) {
        Str name = str_from(package->name);
        if (str_eat(&name, "jax-") && str_starts(name, "cuda"))
            return str_copy(arena, str_take_until(&name, "-"));
    }
    return NULL;
}

static void review_jax(LockReview *review) {
    Arena *arena = review->arena;
    const Verdict *verdict = &review->solution->judgement.verdict;
    const LockedPackage *jaxlib = wheel_for_gpu(review, "jaxlib"),
                        *jax = wheel_for_gpu(review, "jax");
    const char *plugin = jax_plugin(arena, &review->lock->packages);
    bool is_first = text_equal(verdict->project, "jax");
    if (jax && plugin && !is_first)
        judge_release(review, FRAMEWORK_JAX, jax, plugin);
    if (!jaxlib || plugin || str_has(str_from(jaxlib->version), "+cuda") ||
        review->inputs->request->stack.processor == PROCESSOR_CPU ||
        !(is_first ? verdict->cuda_from_wheels : review->names_gpu))
        return;
    Finding finding = {
        .weight = FINDING_REFUSES,
        .text = N_("JAX has no CUDA plug-in here, so it would run on the CPU"),
        .hint = msg_format(
            arena, "for the GPU, ask for jax[cuda12] in a release from 0.4.30 on, on Linux; or, %s",
            hint_cpu_only(arena, "jax"))};
    if (!was_judged(review, FRAMEWORK_JAX))
        VEC_PUSH(
            arena, &finding.remedies,
            naming(arena, "jax",
                   N_("JAX comes as a dependency, and gets its CUDA plug-in as if it were named")));
    VEC_PUSH(arena, &review->findings, finding);
}

void review_frameworks(LockReview *review) {
    review_tensorflow(review);
    review_pytorch(review);
    review_jax(review);
}
