#include "builder/verdict/judge.h"
#include "core/base/dotted.h"

const char *verdict_name(Status status, bool is_refused) {
    static const char *const names[] = {N_("ok"), N_("repaired"), N_("unknown")};
    return is_refused ? N_("refused") : names[status];
}

static void choose_python(const VerdictContext *judge, const Release *release) {
    Verdict *verdict = judge->verdict;
    if (dotted_parts(judge->spec->python) >= 2)
        return;
    verdict->python = catalog_python_among(judge->catalog, &release->pythons);
    if (verdict->pythons.len > 0)
        list_add(judge->arena, &verdict->conda,
                 str_format(judge->arena, "python %s.*",
                            list_join(judge->arena, &release->pythons, ".*|")));
}

/* A cuDNN that is asked for by range must not be one that has dropped the target's card. */
static void cap_cudnn(const VerdictContext *judge) {
    Arena *arena = judge->arena;
    Verdict *verdict = judge->verdict;
    const Cards *cards = &judge->machine->cards;
    for (size_t i = 0; verdict->cudnn && i < judge->catalog->cudnn.len; i++) {
        const CudnnLimit *limit = &judge->catalog->cudnn.items[i];
        const Card *dropped = NULL;
        for (size_t k = 0; k < cards->len; k++)
            if (cards->items[k].compute_capability &&
                dotted_compare(cards->items[k].compute_capability, limit->oldest_card) < 0)
                dropped = &cards->items[k];
        if (!dropped || dotted_compare(verdict->cudnn, limit->first) >= 0)
            continue;
        const char *name =
            verdict->cuda_from_wheels
                ? str_format(arena, "nvidia-cudnn-cu%u", (unsigned)dotted_part(verdict->cuda, 0))
                : "cudnn";
        VEC_PUSH(arena, &verdict->caps,
                 (VersionCap){str_format(arena, "%s<%s", name, limit->first),
                              msg_format(arena, "later versions do not run on %s",
                                         card_label(arena, *dropped))});
    }
}

/* Someone who wrote only "torch" or "jax" may well expect the GPU. */
static void warn_of_cpu_build(const VerdictContext *judge) {
    const Family *family = judge->family;
    bool can_have_gpu =
        !judge->catalog->platform->system->is_windows || family->releases.items[0].gpu_on_windows;
    if (judge_wants_gpu(judge))
        return;
    if (family->id == FAMILY_TENSORFLOW || judge->spec->processor == PROCESSOR_CPU) {
        if (machine_has_gpu(judge->machine))
            list_add(
                judge->arena, &judge->verdict->warnings,
                msg_format(judge->arena,
                           "the CPU build of %s is asked for, so the target's GPU will go unused",
                           family->title));
        return;
    }
    list_add(judge->arena, &judge->verdict->warnings,
             msg_format(judge->arena, "this is the CPU build of %s, which is what pip takes%s; %s",
                        family->title,
                        judge->catalog->platform->system->is_windows ? N_(" on Windows") : "",
                        can_have_gpu
                            ? N_("for the GPU, name a CUDA, --gpu or --driver")
                            : N_("for the GPU, build for linux-64 and install under WSL2")));
}

/* Its kernels fit the card, so nothing else would tell why it is not taken. */
static void warn_of_faulty_build(const VerdictContext *judge, const StackCandidates *candidates,
                                 const StackCandidate *chosen) {
    const Cards *cards = &judge->machine->cards;
    for (const StackCandidate *usual = candidates->items; usual != VEC_END(candidates); usual++)
        for (size_t i = 0; usual != chosen && usual->release == chosen->release && usual->build &&
                           usual->build->is_default && i < cards->len;
             i++)
            if (card_has_word(cards->items[i].name, &usual->gpu.fails_on))
                list_add(judge->arena, &judge->verdict->warnings,
                         msg_format(judge->arena,
                                    "the usual build of %s %s fails on %s: %s. The build for CUDA "
                                    "%s is used instead",
                                    judge->family->title, chosen->release->series,
                                    cards->items[i].name, usual->gpu.fails_because, chosen->cuda));
}

static bool judge_known(const VerdictContext *judge, const StackCandidates *candidates,
                        const StackCandidate *chosen, Err *err) {
    const StackSpec *spec = judge->spec;
    const Release *release = chosen->release;
    Verdict *verdict = judge->verdict;
    verdict->candidate = chosen;
    if (!candidate_works(chosen))
        return refuse_candidate(judge, chosen, err);
    if (chosen->build &&
        (!toolkit_add_extra(judge, chosen, err) || !toolkit_supply(judge, chosen, err)))
        return false;
    verdict->pythons = release->pythons;
    verdict->glibc = chosen->build ? chosen->build->glibc : release->glibc;
    for (size_t i = 0; i < release->caps.len; i++)
        VEC_PUSH(judge->arena, &verdict->caps, release->caps.items[i]);
    cap_cudnn(judge);
    if (judge->family->id == FAMILY_TENSORFLOW)
        require_tensorflow(judge, release, verdict->extra,
                           dotted_parts(spec->framework_version) > 2 ? spec->framework_version
                                                                     : release->series);
    else
        require_wheel_framework(judge, candidates, chosen);
    choose_python(judge, release);
    advise_others(judge, candidates, chosen);
    warn_of_faulty_build(judge, candidates, chosen);
    return true;
}

static void take_unknown_wheels(const VerdictContext *judge, const Build *like) {
    const StackSpec *spec = judge->spec;
    Verdict *verdict = judge->verdict;
    verdict->project = framework_project(spec->framework);
    verdict->version = spec->framework_version;
    if (dotted_parts(verdict->version) > 2)
        list_add(judge->arena, &verdict->pip,
                 str_format(judge->arena, "%s==%s.*", verdict->project,
                            dotted_series(judge->arena, verdict->version)));
    if (!judge_wants_gpu(judge))
        return;
    if (!spec->label && judge->catalog->platform->system->is_windows)
        list_add(judge->arena, &verdict->warnings,
                 N_("the main index's PyTorch for Windows is a CPU build; for the GPU, name the "
                    "build, as in torch==2.3.1+cu118"));
    else if (!spec->label && is_named(spec->cuda))
        list_add(judge->arena, &verdict->warnings,
                 msg_format(
                     judge->arena,
                     "CUDA %s is not bundled: %s brings its own CUDA, which may be another version",
                     spec->cuda, verdict->title));
    verdict->cuda_from_wheels = true;
    verdict->cuda = cuda_of_label(judge->arena, str_from(spec->label));
    verdict->gpu = catalog_gpu_needs(judge->catalog, (GpuNeeds){0}, verdict->cuda, NULL);
    if (like->extra && !spec->label_is_fixed)
        list_add(judge->arena, &verdict->pip, str_format(judge->arena, "jax[%s]", like->extra));
}

/* A release that the catalog lacks is assumed to be packaged like the nearest that it has. */
static bool judge_unknown(const VerdictContext *judge, const StackCandidates *candidates,
                          Err *err) {
    Arena *arena = judge->arena;
    const StackSpec *spec = judge->spec;
    Verdict *verdict = judge->verdict;
    const StackCandidate *like = candidates->items;
    for (size_t i = 0; i < candidates->len; i++)
        if (dotted_compare(candidates->items[i].release->series, spec->framework_version) < 0)
            like = &candidates->items[i];
    const Build *build = like->release->builds.items;
    bool is_variant = spec->label_is_fixed && spec->label;
    const char *name =
        str_format(arena, "%s%s%s", judge->family->title, spec->framework_version ? " " : "",
                   str_from(spec->framework_version).ptr);
    if (is_variant)
        name = msg_format(arena, "%s built as %s", name, spec->label);
    if (!like->platform_fits)
        return refuse_candidate(judge, like, err);
    verdict->status = STATUS_UNKNOWN;
    verdict->glibc = like->release->glibc;
    list_add(arena, &verdict->notes,
             msg_format(arena, "the catalog lacks %s, so this stack is not checked", name));
    if (judge->family->id != FAMILY_TENSORFLOW) {
        take_unknown_wheels(judge, build);
        return true;
    }
    bool lacks_cuda = judge_wants_gpu(judge) && !is_named(spec->cuda);
    verdict->extra = lacks_cuda && toolkit_may_be_wheels(spec) ? build->extra : NULL;
    verdict->cuda_from_wheels = verdict->extra != NULL;
    require_tensorflow(judge, like->release, verdict->extra, spec->framework_version);
    if (lacks_cuda && !verdict->extra)
        list_add(arena, &verdict->warnings,
                 msg_format(arena,
                            "no CUDA is bundled, so %s will not use the GPU; name CUDA and cuDNN",
                            name));
    return !is_named(spec->cuda) || toolkit_take_as_named(judge, err);
}

static bool refuse_withdrawn(const VerdictContext *judge, Err *err) {
    const StackSpec *spec = judge->spec;
    StackCandidates candidates = candidates_for(judge, spec);
    const StackCandidate *like = candidates_best(judge, &candidates);
    TextList *specs = &judge->verdict->alternatives;
    advise_nearest(judge, (like ? like : &candidates.items[candidates.len - 1])->release, NULL,
                   specs);
    err_set(err, ERR_UNFIT, "%s", spec->withdrawn);
    return specs->len > 0 ? err_hint(err, "use %s", specs->items[0])
                          : err_hint(err, "use a release of %s", judge->family->title);
}

static bool judge_framework(const VerdictContext *judge, Err *err) {
    const StackSpec *spec = judge->spec;
    judge->verdict->title = judge->family->title;
    if (spec->withdrawn)
        return refuse_withdrawn(judge, err);
    if (!judge_wants_gpu(judge) && (spec->cuda || spec->cudnn || spec->cuda_from)) {
        err_set(err, ERR_UNFIT, "the CPU build of %s cannot use CUDA or cuDNN",
                judge->family->title);
        return err_hint(err, "write %s, or leave CUDA and cuDNN out", judge->family->word);
    }
    if (spec->cuda_from == CUDA_FROM_CONDA && judge->family->id != FAMILY_TENSORFLOW) {
        err_set(err, ERR_UNFIT, "%s loads only the CUDA that its wheels bring, not conda's",
                judge->family->title);
        return err_hint(err, "leave out 'cuda-from', or use 'nvidia' to get nvcc beside it");
    }
    StackCandidates candidates = candidates_for(judge, spec);
    const StackCandidate *best = candidates_best(judge, &candidates);
    warn_of_cpu_build(judge);
    return best ? judge_known(judge, &candidates, best, err)
                : judge_unknown(judge, &candidates, err);
}

bool verdict_for(Arena *arena, const Catalog *catalog, const StackSpec *spec,
                 const Machine *machine, bool strict, Verdict *out, Err *err) {
    VerdictContext judge = {.arena = arena,
                            .catalog = catalog,
                            .family = &catalog->families[family_of(spec->framework)],
                            .spec = spec,
                            .machine = machine,
                            .strict = strict,
                            .verdict = out};
    TextList ignored = {0};
    *out = (Verdict){.python = dotted_parts(spec->python) >= 2 ? spec->python : NULL};
    if (is_named(spec->python))
        list_add(arena, &out->conda, str_format(arena, "python=%s", spec->python));
    if (spec->framework == FRAMEWORK_NONE && is_named(spec->cuda))
        list_add(arena, &out->notes,
                 N_("CUDA is bundled as named, with no framework to check it against"));
    return (spec->framework == FRAMEWORK_NONE ? toolkit_take_as_named(&judge, err)
                                              : judge_framework(&judge, err)) &&
           verdict_check_target(arena, machine, &out->gpu, out->cuda, &ignored, err);
}

bool verdict_check_target(Arena *arena, const Machine *machine, const GpuNeeds *needs,
                          const char *cuda, TextList *warnings, Err *err) {
    if (!gpu_needs_exist(needs))
        return true;
    Assessment assessment = machine_assess(arena, machine, needs, cuda);
    if (assessment_is_bad(&assessment)) {
        err_set(err, ERR_UNFIT, "the stack cannot work on the target: %s",
                msg_join(arena, &assessment.reasons, "; "));
        return err_hint(err, "to see a stack that works, run `gapcrate plan tf` or `gapcrate plan "
                             "torch` with the same --gpu, --driver or --target");
    }
    list_add_all(arena, warnings, &machine->warnings);
    list_add_all(arena, warnings, &assessment.reasons);
    return true;
}
