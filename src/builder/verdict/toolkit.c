#include "builder/verdict/judge.h"
#include "core/base/dotted.h"

/* A series outside the catalog's range is assumed to be packaged like the nearest one. */
static const CudaRelease *guess_cuda(const VerdictContext *judge, const CudaRelease *like) {
    Arena *arena = judge->arena;
    CudaRelease *guess = ARENA_NEW(arena, CudaRelease, 1);
    guess->series = dotted_series(arena, judge->spec->cuda);
    for (size_t i = 0; i < like->conda.len; i++)
        list_add(arena, &guess->conda,
                 str_replace(arena, str_from(like->conda.items[i]), like->series, guess->series));
    judge->verdict->status = STATUS_UNKNOWN;
    list_add(arena, &judge->verdict->notes,
             msg_format(arena, "the catalog lacks CUDA %s, so that version is not checked",
                        guess->series));
    return guess;
}

static bool find_cuda(const VerdictContext *judge, const CudaRelease **out, Err *err) {
    const Catalog *catalog = judge->catalog;
    const CudaRelease *first = catalog->cuda.items, *last = first + catalog->cuda.len - 1;
    const char *named = judge->spec->cuda;
    TextList known = {0};
    *out = catalog_cuda(catalog, named);
    if (!*out && dotted_compare(named, first->series) < 0)
        *out = guess_cuda(judge, first);
    if (!*out && dotted_compare(named, last->series) > 0)
        *out = guess_cuda(judge, last);
    if (*out)
        return true;
    for (size_t i = 0; i < catalog->cuda.len; i++)
        list_add(judge->arena, &known, catalog->cuda.items[i].series);
    err_set(err, ERR_UNFIT, "there is no CUDA %s in the catalog", named);
    return err_hint(err,
                    "it has %s. The \"CUDA Version\" of nvidia-smi is only the newest that the "
                    "driver supports: leave CUDA out, and give --driver",
                    msg_join(judge->arena, &known, ", "));
}

static void add_libraries(const VerdictContext *judge, const CudaRelease *cuda, const char *cudnn) {
    Verdict *verdict = judge->verdict;
    list_add_all(judge->arena, &verdict->libraries, &cuda->libraries);
    if (dotted_part(cudnn, 0) > 0)
        list_add(judge->arena, &verdict->libraries,
                 catalog_cudnn_library(judge->arena, judge->catalog, cudnn));
}

static bool fail_no_wheels(const VerdictContext *judge, const CudaRelease *cuda, Err *err) {
    const CudaRelease *first = NULL;
    for (size_t i = judge->catalog->cuda.len; i > 0; i--)
        first = judge->catalog->cuda.items[i - 1].wheels.len > 0
                    ? &judge->catalog->cuda.items[i - 1]
                    : first;
    err_set(err, ERR_UNFIT, "the catalog has no wheels of CUDA %s; NVIDIA's begin with %s",
            cuda->series, first ? first->series : N_("a later one"));
    return err_hint(err, "use 'cuda-from: conda' or 'nvidia'; or choose a framework release that "
                         "works with a CUDA that has wheels, and name no other CUDA");
}

/* `cudnn` is a version, "" for any, or NULL for none. With `or_later`, any later one of its major
 * version will do. NVIDIA's own files are chosen once the lock is made. */
static bool ask_for_toolkit(const VerdictContext *judge, const CudaRelease *cuda, const char *cudnn,
                            bool or_later, Err *err) {
    Arena *arena = judge->arena;
    Verdict *verdict = judge->verdict;
    unsigned next_major = (unsigned)dotted_part(cudnn, 0) + 1;
    const char *range = or_later ? str_format(arena, ">=%s,<%u", cudnn, next_major) : NULL;
    bool is_condas = judge->spec->cuda_from <= CUDA_FROM_CONDA && !judge->spec->has_own_cudnn;
    for (size_t i = 0; cudnn && !is_condas && i < judge->catalog->cudnn_needs.len; i++) {
        const CudnnNeeds *needs = &judge->catalog->cudnn_needs.items[i];
        if (!cudnn[0] || dotted_agree(needs->major, cudnn))
            list_add_all(arena, &verdict->conda, &needs->conda);
    }
    if (judge->spec->cuda_from == CUDA_FROM_NVIDIA)
        return true;
    if (judge->spec->cuda_from == CUDA_FROM_WHEELS) {
        verdict->cuda_from_wheels = true;
        list_add_all(arena, &verdict->pip, &cuda->wheels);
        if (cudnn)
            list_add(arena, &verdict->pip,
                     str_format(arena, "nvidia-cudnn-cu%u%s",
                                (unsigned)dotted_part(cuda->series, 0),
                                range      ? range
                                : cudnn[0] ? str_format(arena, "==%s.*", cudnn)
                                           : ""));
        return cuda->wheels.len > 0 || fail_no_wheels(judge, cuda, err);
    }
    list_add_all(arena, &verdict->conda, &cuda->conda);
    if (judge->spec->framework && verdict->status != STATUS_UNKNOWN) {
        verdict->ptxas_project = cuda->ptxas_project;
        list_add_all(arena, &verdict->conda, &cuda->ptxas_conda);
    }
    if (cudnn && !judge->spec->has_own_cudnn)
        list_add(arena, &verdict->conda,
                 range ? str_format(arena, "cudnn %s", range)
                       : str_format(arena, "cudnn%s%s", cudnn[0] ? "=" : "", cudnn));
    return true;
}

bool toolkit_take_as_named(const VerdictContext *judge, Err *err) {
    const StackSpec *spec = judge->spec;
    Verdict *verdict = judge->verdict;
    const CudaRelease *cuda = NULL;
    if (!spec->cuda && !spec->cudnn)
        return true;
    if (!is_named(spec->cuda)) {
        err_set(err, ERR_INPUT,
                "the spec does not say which CUDA, and names nothing that decides it");
        return err_hint(err, "give its version, as in \"CUDA 11.8\"");
    }
    if (!find_cuda(judge, &cuda, err))
        return false;
    verdict->cuda = cuda->series;
    verdict->cudnn = is_named(spec->cudnn) ? spec->cudnn : NULL;
    verdict->gpu = catalog_gpu_needs(judge->catalog, (GpuNeeds){0}, cuda->series, verdict->cudnn);
    add_libraries(judge, cuda, spec->cudnn);
    return ask_for_toolkit(judge, cuda, spec->cudnn, false, err);
}

static const char *why_unloadable(const VerdictContext *judge, const StackCandidate *chosen,
                                  const CudaRelease *named) {
    Arena *arena = judge->arena;
    const CudaRelease *built = catalog_cuda(judge->catalog, chosen->cuda);
    TextList lacking = {0};
    if (judge->spec->label_is_fixed)
        return msg_format(arena, "the build that the requirements and indexes give is for CUDA %s",
                          chosen->cuda);
    if (judge->family->id != FAMILY_TENSORFLOW)
        return msg_format(arena,
                          "it has no build for that CUDA, and loads only the CUDA that it brings");
    for (size_t i = 0; named->libraries.len > 0 && i < built->libraries.len; i++)
        if (!list_has(&named->libraries, built->libraries.items[i]))
            list_add(arena, &lacking, built->libraries.items[i]);
    if (lacking.len == 0)
        return msg_format(arena, "it was built for CUDA %s", built->series);
    return msg_format(arena, "it was built for CUDA %s, and opens %s%s, which %s lacks",
                      built->series, lacking.items[0],
                      lacking.len > 1 ? msg_format(arena, " and %zu more", lacking.len - 1) : "",
                      named->series);
}

bool toolkit_add_extra(const VerdictContext *judge, const StackCandidate *chosen, Err *err) {
    Arena *arena = judge->arena;
    Verdict *verdict = judge->verdict;
    const CudaRelease *named = NULL;
    if (chosen->cuda_fits)
        return true;
    list_add(arena, &verdict->alternatives, candidate_spec(judge, chosen));
    verdict->status = STATUS_REPAIRED;
    if (!find_cuda(judge, &named, err))
        return false;
    advise_nearest(judge, chosen->release, named->series, &verdict->alternatives);
    verdict->extra_cuda = named;
    verdict->mismatch =
        msg_format(arena, "%s %s cannot use CUDA %s: %s", judge->family->title,
                   chosen->release->series, named->series, why_unloadable(judge, chosen, named));
    GpuNeeds needs = catalog_gpu_needs(judge->catalog, (GpuNeeds){0}, named->series, NULL);
    Fitness fitness = driver_fitness(arena, &needs, named->series, judge->machine->driver);
    if (fitness.fit == FIT_BAD)
        list_add(arena, &verdict->notes,
                 msg_format(arena, "%s; %s does not use that CUDA", fitness.reason,
                            judge->family->title));
    if (!judge->strict)
        return true;
    err_set(err, ERR_UNFIT, "%s", verdict->mismatch);
    return err_hint(err, "use %s; without --strict, both toolkits are bundled",
                    msg_join(arena, &verdict->alternatives, " or "));
}

/* `*out` is the version that the user named, if it can be kept. */
static bool choose_cudnn(const VerdictContext *judge, const StackCandidate *chosen,
                         const char **out, Err *err) {
    Arena *arena = judge->arena;
    const char *named = judge->spec->cudnn, *built = chosen->build->cudnn;
    bool is_choosable = judge->family->id == FAMILY_TENSORFLOW;
    *out = NULL;
    if (is_choosable || chosen->build->cuda_by_range ? build_accepts_cudnn(chosen->build, named)
                                                     : dotted_agree(built, named)) {
        *out = is_choosable && dotted_parts(named) >= 2 ? named : NULL;
        return true;
    }
    const char *mismatch = msg_format(
        arena, "%s %s cannot use cuDNN %s: it %s", judge->family->title, chosen->release->series,
        named,
        is_choosable || chosen->build->cuda_by_range
            ? msg_format(arena, "needs %s or a later %u.x", built, (unsigned)dotted_part(built, 0))
            : msg_format(arena, "comes with %s", built));
    if (judge->strict) {
        list_add_once(arena, &judge->verdict->alternatives, candidate_spec(judge, chosen));
        err_set(err, ERR_UNFIT, "%s", mismatch);
        return err_hint(err, "use %s", candidate_spec(judge, chosen));
    }
    judge->verdict->status = MAX(judge->verdict->status, STATUS_REPAIRED);
    list_add(arena, &judge->verdict->notes,
             msg_format(arena, "%s, so it gets that instead", mismatch));
    return true;
}

/* PyTorch's wheels have all that TensorFlow opens, but for ptxas. */
static void take_shared_cuda(const VerdictContext *judge, const Build *build) {
    Verdict *verdict = judge->verdict;
    verdict->cuda_from_wheels = true;
    verdict->cuda = judge->spec->shared_cuda;
    verdict->cudnn = judge->spec->shared_cudnn;
    verdict->gpu = catalog_gpu_needs(judge->catalog, build->gpu, verdict->cuda, verdict->cudnn);
    verdict->ptxas_project =
        str_format(judge->arena, "nvidia-cuda-nvcc-cu%u", (unsigned)dotted_part(verdict->cuda, 0));
}

bool toolkit_supply(const VerdictContext *judge, const StackCandidate *chosen, Err *err) {
    Arena *arena = judge->arena;
    Verdict *verdict = judge->verdict;
    const Build *build = chosen->build;
    const CudaRelease *cuda = catalog_cuda(judge->catalog, chosen->cuda);
    const char *cudnn = NULL;
    if (!choose_cudnn(judge, chosen, &cudnn, err))
        return false;
    verdict->cuda = chosen->cuda;
    verdict->cudnn = cudnn ? cudnn : build->cudnn;
    verdict->gpu = catalog_gpu_needs(judge->catalog, build->gpu, verdict->cuda, verdict->cudnn);
    if (judge->family->id != FAMILY_TENSORFLOW) {
        verdict->cuda_from_wheels = true;
        verdict->cuda_by_range = build->cuda_by_range;
        return true;
    }
    add_libraries(judge, cuda, build->cudnn);
    bool has_extra = build->extra && toolkit_may_be_wheels(judge->spec);
    for (size_t i = 0; i < judge->spec->framework_releases.len; i++)
        has_extra &= !list_has(&build->extra_fails_in, judge->spec->framework_releases.items[i]);
    if (has_extra && judge->spec->shared_cuda) {
        take_shared_cuda(judge, build);
        return true;
    }
    if (has_extra && text_equal(chosen->cuda, build->cuda) && dotted_agree(build->cudnn, cudnn)) {
        verdict->cuda_from_wheels = true;
        verdict->cuda_by_range = build->cuda_by_range;
        verdict->extra = build->extra;
        return true;
    }
    list_add(arena, &verdict->preferred, str_format(arena, "cudnn=%s", build->cudnn));
    return ask_for_toolkit(judge, cuda, verdict->cudnn, !cudnn, err);
}
