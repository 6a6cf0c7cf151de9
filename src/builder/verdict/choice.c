#include "builder/verdict/judge.h"
#include "core/base/dotted.h"

static bool any_agrees(const TextList *versions, const char *version) {
    for (size_t i = 0; i < versions->len; i++)
        if (dotted_agree(versions->items[i], version))
            return true;
    return false;
}

/* With nothing said, each is what `pip install` gives, which for these is the CPU build. */
bool judge_wants_gpu(const VerdictContext *judge) {
    const StackSpec *spec = judge->spec;
    if (judge->family->id == FAMILY_TENSORFLOW)
        return spec->framework != FRAMEWORK_TENSORFLOW_CPU;
    if (spec->processor != PROCESSOR_ANY)
        return spec->processor == PROCESSOR_GPU;
    return spec->cuda || spec->cudnn || spec->label || spec->cuda_from ||
           machine_has_gpu(judge->machine) ||
           (judge->family->id == FAMILY_PYTORCH &&
            !catalog_pytorch_is_for_cpu(judge->catalog, spec->framework_version));
}

bool build_accepts_cudnn(const Build *build, const char *cudnn) {
    return dotted_agree(build->cudnn, cudnn) || dotted_is_update(cudnn, build->cudnn);
}

/* The first that NVIDIA has wheels of, if those are asked for. */
static const char *usual_cuda(const VerdictContext *judge, const StackSpec *spec,
                              const Build *build) {
    bool needs_wheels = spec->cuda_from == CUDA_FROM_WHEELS &&
                        judge->family->id == FAMILY_TENSORFLOW && !is_named(spec->cuda);
    for (size_t i = 0; needs_wheels && i < build->cuda_loadable.len; i++)
        if (catalog_cuda(judge->catalog, build->cuda_loadable.items[i])->wheels.len > 0)
            return build->cuda_loadable.items[i];
    return build->cuda;
}

static StackCandidate measure(const VerdictContext *judge, const StackSpec *spec,
                              const Release *release, const Build *build) {
    const Catalog *catalog = judge->catalog;
    const char *glibc = build ? build->glibc : release->glibc;
    StackCandidate candidate = {
        .release = release,
        .build = build,
        .platform_fits = !build || release->has_gpu_wheels,
        .python_fits = any_agrees(&release->pythons, spec->python),
        .cuda_fits = !build || any_agrees(&build->cuda_loadable, spec->cuda),
        .glibc_fits = !judge->machine->glibc || !catalog->platform->system->has_glibc ||
                      dotted_compare(glibc, judge->machine->glibc) <= 0,
        .is_reachable = true};
    if (!build)
        return candidate;
    bool takes_named = candidate.cuda_fits && !dotted_agree(build->cuda, spec->cuda);
    candidate.cuda =
        takes_named ? dotted_series(judge->arena, spec->cuda) : usual_cuda(judge, spec, build);
    candidate.gpu = catalog_gpu_needs(catalog, build->gpu, candidate.cuda, build->cudnn);
    candidate.assessment =
        machine_assess(judge->arena, judge->machine, &candidate.gpu, candidate.cuda);
    Machine certain = *judge->machine;
    GpuNeeds confirmed = candidate.gpu;
    certain.cards_recalled = false;
    confirmed.kernels_confirmed = true;
    candidate.card_is_unlikely =
        machine_assess(judge->arena, &certain, &confirmed, candidate.cuda).cards == FIT_BAD;
    if (spec->label)
        candidate.is_reachable = text_equal(spec->label, build->label);
    else if (judge->family->id == FAMILY_PYTORCH)
        candidate.is_reachable = build->is_default && !catalog->platform->system->is_windows;
    return candidate;
}

StackCandidates candidates_for(const VerdictContext *judge, const StackSpec *spec) {
    StackCandidates all = {0};
    for (size_t i = 0; i < judge->family->releases.len; i++) {
        const Release *release = &judge->family->releases.items[i];
        if (!judge_wants_gpu(judge))
            VEC_PUSH(judge->arena, &all, measure(judge, spec, release, NULL));
        for (size_t k = 0; judge_wants_gpu(judge) && k < release->builds.len; k++)
            VEC_PUSH(judge->arena, &all, measure(judge, spec, release, &release->builds.items[k]));
    }
    return all;
}

bool candidate_works(const StackCandidate *candidate) {
    return candidate->platform_fits && candidate->python_fits && candidate->glibc_fits &&
           !assessment_is_bad(&candidate->assessment);
}

static bool is_open(const StackSpec *spec, const StackCandidate *candidate) {
    const Release *release = candidate->release;
    bool predates_row = dotted_parts(spec->framework_version) > 2 &&
                        dotted_compare(spec->framework_version, release->first) < 0;
    return dotted_agree(release->series, spec->framework_version) && !predates_row &&
           (spec->framework_series.len == 0 ||
            list_has(&spec->framework_series, release->series)) &&
           (!spec->label_is_fixed || !candidate->build || candidate->is_reachable);
}

/* What the user said weighs more than the target, so that a clash between them is reported. */
static unsigned merit(const VerdictContext *judge, const StackCandidate *candidate) {
    const StackSpec *spec = judge->spec;
    bool brings_own_cuda = judge->family->id != FAMILY_TENSORFLOW;
    const bool in_order[] = {
        candidate->platform_fits,
        candidate->python_fits,
        candidate->cuda_fits,
        candidate->glibc_fits,
        !candidate->card_is_unlikely,
        candidate->assessment.driver != FIT_BAD,
        !candidate->build || build_accepts_cudnn(candidate->build, spec->cudnn),
        candidate->assessment.cards == FIT_GOOD,
        brings_own_cuda && dotted_part(candidate->cuda, 0) == dotted_part(spec->cuda, 0),
        candidate->is_reachable,
        text_equal(candidate->release->series, spec->preferred_series),
    };
    unsigned bits = 0;
    for (size_t i = 0; i < COUNT(in_order); i++)
        bits = bits * 2 + in_order[i];
    return bits;
}

/* Between two builds of a release: the one that the driver is made for, then the usual one. */
static unsigned merit_within_release(const StackCandidate *candidate) {
    return 2 * (unsigned)(candidate->assessment.driver == FIT_GOOD) +
           (candidate->build && candidate->build->is_default);
}

const StackCandidate *candidates_best(const VerdictContext *judge,
                                      const StackCandidates *candidates) {
    const StackCandidate *best = NULL;
    for (size_t i = 0; i < candidates->len; i++) {
        const StackCandidate *next = &candidates->items[i];
        if (!is_open(judge->spec, next))
            continue;
        int order = best ? COMPARE(merit(judge, next), merit(judge, best)) : 1;
        if (order == 0 && next->release == best->release)
            order = COMPARE(merit_within_release(next), merit_within_release(best));
        best = order >= 0 ? next : best;
    }
    return best;
}
