/* The wheels that the catalog's packages.json knows. */
#include "builder/resolve/steps.h"
#include "core/base/dotted.h"

/* What keeps even the oldest toolkit of that row from running on the target, or NULL. */
static const char *obstacle_to(const LockReview *review, const KnownPackage *row) {
    const Catalog *catalog = &review->inputs->catalog;
    const CudaRelease *oldest = catalog->cuda.items;
    while (oldest != VEC_END(&catalog->cuda) && !dotted_agree(oldest->series, row->cuda))
        oldest++;
    if (oldest == VEC_END(&catalog->cuda))
        return NULL;
    GpuNeeds needs = catalog_gpu_needs(catalog, (GpuNeeds){0}, oldest->series, row->cudnn);
    Assessment assessment =
        machine_assess(review->arena, &review->inputs->machine, &needs, row->cuda);
    return assessment_is_bad(&assessment) ? assessment.reasons.items[0] : NULL;
}

static bool needs_other_cuda(const LockReview *review, const KnownPackage *row) {
    const char *cuda = review->solution->judgement.verdict.cuda;
    return cuda && !row->has_cuda_inside && !dotted_agree(cuda, row->cuda);
}

/* A glibc that nobody named can be raised. */
static bool row_fits(const LockReview *review, const KnownPackage *row) {
    const char *glibc = review->inputs->request->target.glibc;
    return row->cuda && !obstacle_to(review, row) && !needs_other_cuda(review, row) &&
           (!glibc || dotted_compare(glibc, row->gpu_glibc) >= 0);
}

/* Goes back to the newest releases whose row fits, and names a project of the family that does. */
static Finding misfit_finding(const LockReview *review, const LockedPackage *package,
                              const KnownPackage *own, const char *text) {
    Arena *arena = review->arena;
    const Catalog *catalog = &review->inputs->catalog;
    const KnownPackage *older = NULL, *sibling = NULL;
    const char *limit = own->first;
    for (const KnownPackage *row = catalog->packages.items; row != VEC_END(&catalog->packages);
         row++) {
        if (text_equal(row->project, own->project) && dotted_compare(row->first, own->first) < 0 &&
            row_fits(review, row) && (!older || dotted_compare(row->first, older->first) > 0))
            older = row;
        if (own->family && text_equal(row->family, own->family) && row_fits(review, row))
            sibling = row;
    }
    for (const KnownPackage *row = catalog->packages.items;
         older && row != VEC_END(&catalog->packages); row++)
        if (text_equal(row->project, own->project) &&
            dotted_compare(row->first, older->first) > 0 && dotted_compare(row->first, limit) < 0)
            limit = row->first;
    const char *instead = sibling ? msg_format(arena, "ask for %s instead; or, ", sibling->project)
                          : older
                              ? msg_format(arena, "ask for \"%s<%s\"; or, ", package->name, limit)
                              : "";
    Finding finding = {
        .weight = lock_requests(review->lock, package->name) ? FINDING_REFUSES : FINDING_WARNS,
        .text = text,
        .hint = msg_format(arena, "%s%s", instead, hint_cpu_only(arena, package->name))};
    if (older)
        VEC_PUSH(arena, &finding.remedies, amendments_for_older(arena, package, limit, text));
    return finding;
}

static bool has_package(const LockReview *review, TextList patterns, const char *version) {
    const LockedPackages *packages = &review->lock->packages;
    for (const LockedPackage *package = packages->items; package != VEC_END(packages); package++)
        if (!package->into && patterns_match(&patterns, package->name) &&
            dotted_part(package->version, 0) == dotted_part(version, 0))
            return true;
    return false;
}

static void review_supply(LockReview *review, const LockedPackage *package,
                          const KnownPackage *row) {
    Arena *arena = review->arena;
    const Verdict *verdict = &review->solution->judgement.verdict;
    const char *of_wheels =
        str_format(arena, "nvidia-cudnn-cu%u", (unsigned)dotted_part(row->cuda, 0));
    bool is_the_stacks = verdict->cuda && dotted_agree(verdict->cuda, row->cuda);
    CudaNeed need = {
        .package = package,
        .cuda = row->cuda,
        .cudnn = row->cudnn,
        .has_cuda =
            is_the_stacks ||
            (packages_cuda_runtime(&review->lock->packages, row->cuda) &&
             has_package(review, LIST_OF("nvidia-cublas*", "libcublas", "cudatoolkit"), row->cuda)),
        .has_cudnn =
            (is_the_stacks && verdict->cudnn && dotted_agree(verdict->cudnn, row->cudnn)) ||
            has_package(review, LIST_OF("cudnn", of_wheels), row->cudnn)};
    /* Only NVIDIA's wheels have the headers that CuPy compiles with. */
    if (is_the_stacks && !verdict->project && !review->inputs->request->stack.cuda_from) {
        Finding finding = {.weight = FINDING_QUIET, .text = N_("CUDA is not from wheels")};
        VEC_PUSH(arena, &finding.remedies, (Amendments){.cuda_from = CUDA_FROM_WHEELS});
        VEC_PUSH(arena, &review->findings, finding);
    }
    if (!review->lock->stack.host_cuda && (!need.has_cuda || (need.cudnn && !need.has_cudnn)))
        VEC_PUSH(arena, &review->findings,
                 cuda_need_finding(arena, &review->inputs->catalog, &review->inputs->machine,
                                   review->lock, need));
}

static void review_known(LockReview *review, const LockedPackage *package,
                         const KnownPackage *row) {
    Arena *arena = review->arena;
    const Verdict *verdict = &review->solution->judgement.verdict;
    const char *label = str_format(arena, "%s %s", package->name, package->version),
               *obstacle = obstacle_to(review, row);
    Finding finding = {0};
    if (obstacle) {
        finding = misfit_finding(
            review, package, row,
            msg_format(arena, "%s is built for CUDA %s, and %s", label, row->cuda, obstacle));
    } else if (review->names_gpu && package->glibc &&
               dotted_compare(package->glibc, row->gpu_glibc) < 0) {
        finding = misfit_finding(
            review, package, row,
            msg_format(arena,
                       "%s has GPU code only in its wheel for glibc %s, and the target has %s",
                       label, row->gpu_glibc, review->lock->target.glibc));
        if (!review->inputs->request->target.glibc) {
            finding.remedies.len = 0;
            VEC_PUSH(arena, &finding.remedies,
                     amendments_for_glibc(arena, row->gpu_glibc,
                                          msg_format(arena, "the GPU build of %s", package->name)));
        }
    } else if (needs_other_cuda(review, row)) {
        finding = misfit_finding(review, package, row,
                                 msg_format(arena, "%s needs CUDA %s, and the bundle has CUDA %s",
                                            label, row->cuda, verdict->cuda));
        /* Beside a framework, it can have a CUDA of its own. */
        finding.weight = verdict->project ? FINDING_QUIET : finding.weight;
        finding.hint = msg_format(arena, "write \"%s + CUDA %s\"; or %s", package->name, row->cuda,
                                  finding.hint);
    }
    if (finding.text)
        VEC_PUSH(arena, &review->findings, finding);
    if (!row->has_cuda_inside && finding.weight == FINDING_QUIET)
        review_supply(review, package, row);
}

void review_wheels(LockReview *review) {
    const LockedPackages *packages = &review->lock->packages;
    for (const LockedPackage *package = packages->items; package != VEC_END(packages); package++) {
        const KnownPackage *row =
            package->kind == PACKAGE_WHEEL && !package->built
                ? catalog_package(&review->inputs->catalog, package->name, package->version)
                : NULL;
        if (row && row->cuda && known_package_describes(row, package) &&
            !lock_is_cpu_only(review->lock, package->name))
            review_known(review, package, row);
        if (package->built && package->built->lacks_compiled_parts)
            VEC_PUSH(review->arena, &review->findings,
                     (Finding){.weight = FINDING_WARNS,
                               .text = msg_format(review->arena,
                                                  "%s %s was built without its compiled parts, so "
                                                  "it may be slow or lack some features",
                                                  package->name, package->version),
                               .hint = N_("to have them, give a wheel of it with --find-links, or "
                                          "take it from conda")});
    }
}
