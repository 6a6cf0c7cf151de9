/* The CUDA and the framework of a lock that no verdict has spoken of, as with conda's builds. */
#include "builder/resolve/steps.h"
#include "core/base/dotted.h"

const char *bundled_build_kind(const LockedPackage *package) {
    AUTO(arena_free) Arena scratch = {0};
    const char *variant = conda_build_variant(&scratch, json_get_text(package->record, "build"));
    return !variant || package->into ? NULL : text_equal(variant, "cpu") ? "cpu" : "gpu";
}

Framework bundled_conda_framework(const LockedPackage *package) {
    if (package->kind != PACKAGE_CONDA)
        return FRAMEWORK_NONE;
    return text_equal(package->name, "pytorch")      ? FRAMEWORK_PYTORCH
           : text_equal(package->name, "jaxlib")     ? FRAMEWORK_JAX
           : text_equal(package->name, "tensorflow") ? FRAMEWORK_TENSORFLOW
                                                     : FRAMEWORK_NONE;
}

/* conda's cuda-version alone is no sign of it, since many packages only limit that. */
static const LockedPackage *cuda_package(const Lock *lock) {
    const LockedPackages *packages = &lock->packages;
    const LockedPackage *runtime = packages_cuda_runtime(packages, NULL);
    bool has_gpu_build = packages_find(packages, "cuda-nvrtc") != NULL;
    for (const LockedPackage *package = packages->items; package != VEC_END(packages); package++)
        has_gpu_build |= text_equal(bundled_build_kind(package), "gpu") &&
                         !lock_is_cpu_only(lock, package->name);
    if (runtime || !has_gpu_build)
        return runtime;
    return packages_find(packages,
                         packages_find(packages, "cuda-version") ? "cuda-version" : "pytorch-cuda");
}

static const char *cudnn_version(const LockedPackages *packages) {
    for (const LockedPackage *package = packages->items; package != VEC_END(packages); package++)
        if (!package->into && patterns_match(&LIST_OF("cudnn", "nvidia-cudnn-cu*"), package->name))
            return package->version;
    return NULL;
}

void bundled_cuda_describe(const ResolveInputs *inputs, Lock *lock) {
    Arena *arena = inputs->arena;
    Stack *stack = &lock->stack;
    bool is_for_cpu = false;
    for (const LockedPackage *package = lock->packages.items; package != VEC_END(&lock->packages);
         package++) {
        is_for_cpu |= lock_is_cpu_only(lock, package->name) &&
                      (bundled_conda_framework(package) || tensorflow_of_project(package->name) ||
                       text_equal(package->name, "torch"));
        if (!stack->framework && bundled_conda_framework(package))
            stack->framework = str_format(
                arena, "%s%s %s", package->name,
                text_equal(bundled_build_kind(package), "cpu") ? "-cpu" : "", package->version);
    }
    const LockedPackage *cuda =
        stack->cuda || stack->host_cuda || is_for_cpu ? NULL : cuda_package(lock);
    if (!cuda)
        return;
    GpuNeeds known = stack->gpu;
    stack->cuda = dotted_series(arena, cuda->version);
    stack->cudnn = cudnn_version(&lock->packages);
    stack->gpu = catalog_gpu_needs(&inputs->catalog, known, stack->cuda, stack->cudnn);
    for (const GpuNeeds *other = known.packages.items; other != VEC_END(&known.packages); other++)
        gpu_needs_add_package(arena, &stack->gpu, *other);
}
