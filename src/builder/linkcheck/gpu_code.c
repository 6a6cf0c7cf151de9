/* Each package's GPU code against the target's card and driver, and the CUDA that it imports. */
#include "builder/linkcheck/inspection.h"
#include "core/base/dotted.h"
#include "core/base/path.h"

static GpuNeeds needs_of(const Inspection *inspection, const Linked *file) {
    const LockedPackage *package = &inspection->lock->packages.items[file->owner];
    const GpuCode *code = &file->binary->gpu;
    GpuNeeds of_toolkit = catalog_gpu_needs(inspection->catalog, (GpuNeeds){0}, code->cuda, NULL);
    GpuNeeds of_ptx = catalog_gpu_needs(inspection->catalog, (GpuNeeds){0}, code->ptx_cuda, NULL);
    return (GpuNeeds){.name = package->name,
                      .version = package->version,
                      .cuda = code->cuda,
                      .is_optional = !inspection_is_wanted(inspection, file->owner),
                      .driver = of_ptx.driver ? of_ptx.driver : of_toolkit.driver,
                      .driver_floor = of_toolkit.driver_floor,
                      .kernels = code->kernels,
                      .ptx = code->ptx,
                      .exact = code->exact,
                      .kernels_confirmed = true};
}

static Assessment assess(const Inspection *inspection, const Linked *file) {
    GpuNeeds needs = needs_of(inspection, file);
    return machine_assess(inspection->arena, &inspection->machine, &needs, needs.cuda);
}

/* Of the variants, a package loads that of the stack's CUDA, or else the newest before it. With no
 * CUDA in the stack, any that fits will do. */
static unsigned merit_of_variant(const Inspection *inspection, const Linked *file) {
    const char *own = file->binary->gpu.cuda, *cuda = inspection->lock->stack.cuda;
    Assessment assessment = assess(inspection, file);
    unsigned age = (unsigned)MIN(100 * dotted_part(own, 0) + dotted_part(own, 1), 9999);
    if (!cuda)
        return assessment_is_bad(&assessment) ? 0 : 10000 - age;
    return dotted_part(own, 0) != dotted_part(cuda, 0) ? 0
           : dotted_compare(own, cuda) <= 0            ? 10000 + age
                                                       : 10000 - age;
}

/* NVIDIA's libraries keep most of their code elsewhere, so the catalog speaks for them. */
static bool has_own_gpu_code(const Inspection *inspection, const Linked *file) {
    const LockedPackage *package = &inspection->lock->packages.items[file->owner];
    return !linkage_is_optional(&inspection->linkage, file) && file->binary->gpu.bytes > 0 &&
           !package->extra_file &&
           !patterns_match(&inspection->catalog->nvidia_packages, package->name) &&
           !patterns_match(&inspection->facts->cuda, file->name);
}

static void choose_files(const Inspection *inspection) {
    const LinkedFiles *files = &inspection->linkage.files;
    for (size_t i = 0; i < files->len; i++) {
        const Linked *file = files->items[i], **most = &inspection->gpu_code[file->owner].file;
        if (has_own_gpu_code(inspection, file) &&
            (!*most || file->binary->gpu.bytes > (*most)->binary->gpu.bytes))
            *most = file;
    }
    for (size_t i = 0; i < files->len; i++) {
        const Linked *file = files->items[i];
        PackageGpuCode *own = &inspection->gpu_code[file->owner];
        Str name = str_from(file->name), chosen = str_from(own->file ? own->file->name : "");
        /* Such as libbitsandbytes_cuda118.so and libbitsandbytes_cuda121.so. */
        if (!own->file || !has_own_gpu_code(inspection, file) ||
            text_equal(file->binary->gpu.cuda, own->file->binary->gpu.cuda) ||
            !str_equal(str_take_until(&name, "0123456789"), str_take_until(&chosen, "0123456789")))
            continue;
        own->has_variants = true;
        if (merit_of_variant(inspection, file) > merit_of_variant(inspection, own->file))
            own->file = file;
    }
}

static Finding misfit_finding(const Inspection *inspection, const LockedPackage *package,
                              const char *text) {
    Arena *arena = inspection->arena;
    Finding finding = {
        .weight = FINDING_REFUSES,
        .text = text,
        .subject = package->name,
        .hint = msg_format(arena,
                           "ask for a release or a build of %s that fits the target; gapcrate "
                           "looks for one only if its version is not pinned. Or, %s",
                           package->name, hint_cpu_only(arena, package->name))};
    const char *glibc = inspection->lock->target.glibc;
    if (glibc && dotted_compare(glibc, GPU_BUILDS_GLIBC) < 0)
        VEC_PUSH(arena, &finding.remedies,
                 amendments_for_glibc(
                     arena, GPU_BUILDS_GLIBC,
                     msg_format(arena, "a build of %s that fits the card", package->name)));
    VEC_PUSH(arena, &finding.remedies,
             amendments_for_older(arena, package, package->version, text));
    for (size_t i = 0; i < finding.remedies.len; i++)
        list_add(arena, &finding.remedies.items[i].gpu_packages, package->name);
    return finding;
}

/* The catalog also knows on which cards a framework's PTX fails. */
static bool catalog_speaks_for(const Inspection *inspection, const LockedPackage *package) {
    const Stack *stack = &inspection->lock->stack;
    const GpuNeeds *known =
        str_starts(str_from(stack->framework), str_format(inspection->arena, "%s ", package->name))
            ? &stack->gpu
            : NULL;
    for (const GpuNeeds *other = stack->gpu.packages.items; other != VEC_END(&stack->gpu.packages);
         other++)
        known = text_equal(other->name, package->name) ? other : known;
    bool is_sibling = tensorflow_of_project(package->name) &&
                      str_starts(str_from(stack->framework), "tensorflow");
    known = is_sibling ? &stack->gpu : known;
    return known && known->kernels.len > 0 && known->kernels_confirmed;
}

static void judge_code(const Inspection *inspection, const Linked *file) {
    Arena *arena = inspection->arena;
    const LockedPackage *package = &inspection->lock->packages.items[file->owner];
    GpuNeeds needs = needs_of(inspection, file), *whole = &inspection->manifest->stack.gpu;
    Assessment assessment = assess(inspection, file);
    const char *reasons = msg_join(arena, &assessment.reasons, "; ");
    gpu_needs_add_package(arena, whole, needs);
    if (whole->kernels.len == 0 && !needs.is_optional && needs.exact.len == 0) {
        whole->kernels = needs.kernels;
        whole->ptx = needs.ptx;
    }
    if (assessment_is_bad(&assessment) && !needs.is_optional)
        VEC_PUSH(arena, inspection->findings, misfit_finding(inspection, package, reasons));
    else if (assessment.reasons.len > 0)
        VEC_PUSH(arena, inspection->findings,
                 (Finding){.weight = FINDING_WARNS,
                           .text = msg_format(arena, "%s%s", reasons,
                                              assessment_is_bad(&assessment)
                                                  ? N_(", so that package will not use the GPU")
                                                  : ""),
                           .hint = msg_format(arena, "ask for another release of %s; or, %s",
                                              package->name, hint_cpu_only(arena, package->name))});
}

static void judge_lack_of_code(const Inspection *inspection, size_t owner) {
    Arena *arena = inspection->arena;
    const Lock *lock = inspection->lock;
    const LockedPackage *package = &lock->packages.items[owner];
    const char *label = inspection->stored_plans[owner].owner;
    bool needs_gpu = (machine_has_gpu(&inspection->machine) || lock->stack.cuda) &&
                     inspection_is_wanted(inspection, owner);
    if (list_has(inspection->gpu_packages, package->name))
        VEC_PUSH(
            arena, inspection->findings,
            misfit_finding(inspection, package, msg_format(arena, "%s has no GPU code", label)));
    else if (package->built && package->built->has_cuda_source)
        VEC_PUSH(
            arena, inspection->findings,
            (Finding){
                .weight = needs_gpu ? FINDING_REFUSES : FINDING_WARNS_UNLESS_STRICT,
                .text = msg_format(
                    arena,
                    "%s was built from source without its CUDA parts, so it cannot use the GPU",
                    label),
                .hint = msg_format(
                    arena, "give a wheel of it with --find-links, or take it from conda; or, %s",
                    hint_cpu_only(arena, package->name))});
}

/* The series whose library has that name; only its major version if several have. */
static const char *cuda_of_library(Arena *arena, const Catalog *catalog, const char *name) {
    const char *first = NULL, *last = NULL;
    for (const CudaRelease *release = catalog->cuda.items; release != VEC_END(&catalog->cuda);
         release++) {
        for (size_t i = 0; i < release->libraries.len; i++) {
            if (str_is_any_case(str_from(release->libraries.items[i]), name)) {
                first = first ? first : release->series;
                last = release->series;
            }
        }
    }
    if (first == last)
        return first;
    return dotted_part(first, 0) == dotted_part(last, 0)
               ? str_format(arena, "%u", (unsigned)dotted_part(first, 0))
               : NULL;
}

static void note_import(const Inspection *inspection, const Linked *file, const char *import,
                        CudaNeed *need) {
    Arena *arena = inspection->arena;
    const char *name = linkage_name(arena, &inspection->linkage, import);
    if (!patterns_match(&inspection->facts->cuda, name))
        return;
    const char *cuda = cuda_of_library(arena, inspection->catalog, name);
    bool is_there = linkage_find_anywhere(&inspection->linkage, name, file) ||
                    inspection_is_on_target(inspection, name);
    need->cuda = dotted_parts(cuda) > dotted_parts(need->cuda) ? cuda : need->cuda;
    Str version = str_from(name);
    if (str_eat(&version, "libcudnn.so.") || str_eat(&version, "cudnn64_")) {
        need->cudnn = dotted_take(arena, &version);
        need->has_cudnn = is_there;
    } else if (!is_there && !str_has(version, "nccl") && !str_has(version, "cudnn")) {
        need->has_cuda = false;
    }
}

/* conda's packages bring what they need, and a dependency's GPU code may never be used. */
static void check_cuda_imports(const Inspection *inspection, size_t owner) {
    Arena *arena = inspection->arena;
    const Lock *lock = inspection->lock;
    PackageGpuCode *own = &inspection->gpu_code[owner];
    CudaNeed need = {.package = &lock->packages.items[owner], .has_cuda = true};
    own->is_settled = own->has_variants;
    if (need.package->kind != PACKAGE_WHEEL || !inspection_is_wanted(inspection, owner) ||
        patterns_match(&inspection->catalog->nvidia_packages, need.package->name))
        return;
    for (size_t i = 0; i < inspection->linkage.files.len; i++) {
        const Linked *file = inspection->linkage.files.items[i];
        if (file->owner != owner || linkage_is_optional(&inspection->linkage, file) ||
            (own->has_variants && file != own->file))
            continue;
        for (size_t k = 0; k < file->binary->libraries.len; k++)
            note_import(inspection, file, file->binary->libraries.items[k], &need);
    }
    const char *known =
        own->file && own->file->binary->gpu.cuda ? own->file->binary->gpu.cuda : lock->stack.cuda;
    need.cuda =
        need.cuda || !known ? need.cuda : str_format(arena, "%u", (unsigned)dotted_part(known, 0));
    const KnownPackage *row =
        catalog_package(inspection->catalog, need.package->name, need.package->version);
    /* Such a package opens CUDA by name, so its imports show nothing. */
    if (row && row->cuda && !row->has_cuda_inside && own->file && !lock->stack.cuda &&
        !lock->stack.host_cuda) {
        need.has_cuda = false;
        need.cudnn = need.cudnn ? need.cudnn : row->cudnn;
    }
    if (!need.cuda || (need.has_cuda && (!need.cudnn || need.has_cudnn)))
        return;
    Finding finding =
        cuda_need_finding(arena, inspection->catalog, &inspection->machine, lock, need);
    if (lock->stack.cuda && !lock->stack.framework && !dotted_agree(lock->stack.cuda, need.cuda)) {
        finding = misfit_finding(inspection, need.package,
                                 msg_format(arena, "%s needs CUDA %s, and the bundle has CUDA %s",
                                            inspection->stored_plans[owner].owner, need.cuda,
                                            lock->stack.cuda));
        finding.hint =
            msg_format(arena, "write \"%s + CUDA %s\", or leave CUDA out; or, %s",
                       need.package->name, need.cuda, hint_cpu_only(arena, need.package->name));
    }
    own->is_settled = true;
    VEC_PUSH(arena, inspection->findings, finding);
}

void check_gpu_code(const Inspection *inspection) {
    const LockedPackages *packages = &inspection->lock->packages;
    choose_files(inspection);
    for (size_t i = 0; i < packages->len; i++) {
        const Linked *file = inspection->gpu_code[i].file;
        inspection->gpu_code[i].is_settled =
            lock_is_cpu_only(inspection->lock, packages->items[i].name);
        if (inspection->gpu_code[i].is_settled || packages->items[i].into)
            continue;
        if (!file)
            judge_lack_of_code(inspection, i);
        else if (!catalog_speaks_for(inspection, &packages->items[i]))
            judge_code(inspection, file);
        check_cuda_imports(inspection, i);
    }
}
