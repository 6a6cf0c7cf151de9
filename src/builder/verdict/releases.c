#include "builder/verdict/releases.h"

#include "core/base/dotted.h"

static const char *cards_fault(const Cards *cards) {
    return cards->len == 1 ? N_("It does not support this card.")
                           : N_("It does not support all of the cards.");
}

static bool no_driver_helps(Arena *arena, const GpuNeeds *needs, const Cards *cards) {
    for (const Card *card = cards->items; card != VEC_END(cards); card++)
        if (card_fitness(arena, needs, *card, NULL).fit == FIT_BAD)
            return true;
    return false;
}

/* In the order in which a refusal names its causes. */
static const char *fault_in_brief(Arena *arena, const ReleaseSetting *setting,
                                  const StackSpec *spec, const StackCandidate *candidate,
                                  const ReleaseVerdict *row) {
    const Cards *cards = &setting->machine.cards;
    if (!candidate)
        return row->refusal;
    if (!candidate->platform_fits)
        return msg_format(arena, "It has no GPU build for %s.", setting->catalog->platform->name);
    if (!candidate->python_fits)
        return msg_format(arena, "It has no build for Python %s.", spec->python);
    if (!candidate->glibc_fits)
        return msg_format(arena, "It needs glibc %s or later.",
                          candidate->build ? candidate->build->glibc : row->release->glibc);
    if (candidate->assessment.cards == FIT_BAD && no_driver_helps(arena, &candidate->gpu, cards))
        return cards_fault(cards);
    if (assessment_is_bad(&candidate->assessment))
        return msg_format(arena, "It needs driver %s or later.", row->driver);
    return row->refusal;
}

static void add_doubts(Arena *arena, const Cards *cards, const StackSpec *spec,
                       const Verdict *verdict, TextList *remarks) {
    const StackCandidate *candidate = verdict->candidate;
    if (!candidate) {
        list_add(arena, remarks, N_("The catalog does not list this build."));
        return;
    }
    if (candidate->assessment.cards != FIT_GOOD)
        list_add(arena, remarks,
                 cards->len > 1                ? N_("It does not fully support all of the cards.")
                 : candidate->card_is_unlikely ? N_("It probably does not support this card.")
                                               : N_("The first start can take half an hour."));
    if (candidate->assessment.driver != FIT_GOOD)
        list_add(arena, remarks,
                 msg_format(arena, "Some features need driver %s.", candidate->gpu.driver));
    if (verdict->status == STATUS_REPAIRED)
        list_add(arena, remarks,
                 verdict->extra_cuda ? msg_format(arena, "It cannot use CUDA %s.", spec->cuda)
                                     : msg_format(arena, "It cannot use cuDNN %s.", spec->cudnn));
    if (verdict->variant)
        list_add(arena, remarks,
                 msg_format(arena, "It needs PyTorch's own index (%s).", verdict->variant));
}

static void take_versions(Arena *arena, const Cards *cards, const Verdict *verdict,
                          ReleaseVerdict *row) {
    const StackCandidate *nearest = verdict->candidate;
    if (!row->is_refused) {
        row->cuda = verdict->cuda;
        row->cudnn = verdict->cudnn;
        row->variant = verdict->variant;
        row->driver = driver_required(arena, &verdict->gpu, cards);
    } else if (nearest && nearest->build && nearest->platform_fits) {
        row->cuda = nearest->cuda;
        row->cudnn = nearest->build->cudnn;
        row->driver = driver_required(arena, &nearest->gpu, cards);
    }
}

/* The steps of `plan`, so that the two agree. */
static bool give(Arena *arena, const ReleaseSetting *setting, const StackSpec *spec, Verdict *out,
                 TextList *warnings, Err *err) {
    if (!verdict_for(arena, setting->catalog, spec, &setting->machine, setting->strict, out, err))
        return false;
    list_add_all(arena, warnings, &out->warnings);
    return verdict_check_target(arena, &setting->machine, &out->gpu, out->cuda, warnings, err) &&
           target_check_cpu(arena, setting->newer_catalog, setting->target,
                            str_format(arena, "%s %s", out->project, str_from(out->version).ptr),
                            err);
}

static ReleaseSetting with_driver(Arena *arena, ReleaseSetting setting, const char *driver) {
    Machine old = setting.machine;
    setting.machine.driver = driver;
    setting.machine.kinds.items = ARENA_NEW(arena, Machine, old.kinds.len + 1);
    for (size_t i = 0; i < old.kinds.len; i++) {
        setting.machine.kinds.items[i] = old.kinds.items[i];
        setting.machine.kinds.items[i].driver = dotted_later(old.kinds.items[i].driver, driver);
    }
    return setting;
}

/* A release's other builds may need a smaller upgrade of the driver than the one refused. */
static const StackCandidate *nearest_build(Arena *arena, const ReleaseSetting *setting,
                                           const StackSpec *spec, const StackCandidate *refused) {
    const Release *release = refused->release;
    if (refused->assessment.driver != FIT_BAD)
        return refused;
    for (size_t i = 0; i < release->builds.len && &release->builds.items[i] != refused->build;
         i++) {
        const CudaRelease *cuda = catalog_cuda(setting->catalog, release->builds.items[i].cuda);
        ReleaseSetting upgraded = with_driver(arena, *setting, cuda->driver_floor);
        Verdict verdict;
        Err refusal;
        if (dotted_is_older(setting->machine.driver, cuda->driver_floor) &&
            give(arena, &upgraded, spec, &verdict, &(TextList){0}, &refusal) && verdict.candidate)
            return verdict.candidate;
    }
    return refused;
}

static bool judge_release(Arena *arena, const ReleaseSetting *setting, StackSpec spec,
                          ReleaseVerdict *row, Err *err) {
    Verdict verdict;
    Err refusal = {0};
    if (dotted_parts(spec.framework_version) <= 2)
        spec.framework_version = row->release->series;
    row->is_refused = !give(arena, setting, &spec, &verdict, &row->warnings, &refusal);
    if (row->is_refused && refusal.kind != ERR_UNFIT) {
        *err = refusal;
        return false;
    }
    row->status = verdict.status;
    const StackCandidate *candidate = verdict.candidate;
    if (row->is_refused && candidate)
        verdict.candidate = nearest_build(arena, setting, &spec, candidate);
    take_versions(arena, &setting->machine.cards, &verdict, row);
    if (!row->is_refused) {
        add_doubts(arena, &setting->machine.cards, &spec, &verdict, &row->remarks);
        return true;
    }
    row->refusal = str_copy(arena, str_from(refusal.text));
    list_add(arena, &row->remarks, fault_in_brief(arena, setting, &spec, candidate, row));
    return true;
}

bool releases_judge(Arena *arena, const ReleaseSetting *setting, const StackSpec *spec,
                    ReleaseVerdicts *out, Err *err) {
    const Family *family = &setting->catalog->families[family_of(spec->framework)];
    Verdict best;
    Err refusal;
    bool has_best = give(arena, setting, spec, &best, &(TextList){0}, &refusal) && best.candidate;
    *out = (ReleaseVerdicts){0};
    for (size_t i = family->releases.len; i > 0; i--) {
        ReleaseVerdict row = {.release = &family->releases.items[i - 1]};
        const char *series = row.release->series;
        if (!dotted_agree(series, spec->framework_version) ||
            (spec->framework_series.len > 0 && !list_has(&spec->framework_series, series)))
            continue;
        if (!judge_release(arena, setting, *spec, &row, err))
            return false;
        row.is_recommended = has_best && best.candidate->release == row.release;
        VEC_PUSH(arena, out, row);
    }
    return true;
}
