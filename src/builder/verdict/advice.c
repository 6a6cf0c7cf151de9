#include "builder/verdict/judge.h"
#include "core/base/dotted.h"

const char *candidate_spec(const VerdictContext *judge, const StackCandidate *candidate) {
    static const char *const cpu_words[FAMILY_COUNT] = {"tf-cpu", "torch-cpu", "jax-cpu"};
    const char *series = candidate->release->series, *word = judge->family->word;
    if (!candidate->build)
        return str_format(judge->arena, "\"%s %s\"", cpu_words[judge->family->id], series);
    if (judge->family->id != FAMILY_TENSORFLOW)
        return str_format(judge->arena, "\"%s %s + CUDA %s\"", word, series, candidate->cuda);
    return str_format(judge->arena, "\"%s %s + CUDA %s + cuDNN %s\"", word, series, candidate->cuda,
                      candidate->build->cudnn);
}

/* Lower is better: kernels for the card, then few releases away, then no other index. */
static size_t distance(const VerdictContext *judge, const StackCandidate *candidate,
                       const Release *from) {
    size_t releases = judge->family->releases.len;
    size_t away = (size_t)(MAX(candidate->release, from) - MIN(candidate->release, from));
    return 2 * (away + (candidate->assessment.cards == FIT_GOOD ? 0 : releases)) +
           !candidate->is_reachable;
}

static const StackCandidate *nearest(const VerdictContext *judge, const StackSpec *spec,
                                     const Release *release) {
    StackCandidates all = candidates_for(judge, spec);
    const StackCandidate *best = NULL;
    for (size_t i = 0; i < all.len; i++) {
        const StackCandidate *next = &all.items[i];
        if (candidate_works(next) && next->cuda_fits && !next->card_is_unlikely &&
            (!best || distance(judge, next, release) <= distance(judge, best, release)))
            best = next;
    }
    return best;
}

void advise_nearest(const VerdictContext *judge, const Release *release, const char *cuda,
                    TextList *out) {
    const StackCandidate *found =
        nearest(judge, &(StackSpec){.cuda = cuda, .python = judge->spec->python}, release);
    if (found) {
        list_add_once(judge->arena, out, candidate_spec(judge, found));
        return;
    }
    found = cuda ? NULL : nearest(judge, &(StackSpec){0}, release);
    if (found) {
        Str spec = str_from(candidate_spec(judge, found));
        list_add_once(judge->arena, out,
                      str_format(judge->arena, "%.*s + Python %s\"", (int)spec.len - 1, spec.ptr,
                                 catalog_python_among(judge->catalog, &found->release->pythons)));
    }
}

static const char *fault_of(const VerdictContext *judge, const StackCandidate *candidate,
                            TextList *remedies) {
    Arena *arena = judge->arena;
    const Release *release = candidate->release;
    const char *name = str_format(arena, "%s %s", judge->family->title, release->series);
    if (!candidate->platform_fits && !judge->catalog->platform->system->is_windows) {
        list_add(arena, remedies, N_("ask for its CPU build, as in tf-cpu or torch-cpu"));
        return msg_format(arena, "%s has no GPU build for %s", name,
                          judge->catalog->platform->name);
    }
    if (!candidate->platform_fits) {
        list_add(arena, remedies, N_("build for linux-64 and install under WSL2"));
        return msg_format(arena, "%s has no GPU support on Windows", name);
    }
    if (!candidate->python_fits) {
        list_add(arena, remedies,
                 msg_format(arena, "use Python %s, or leave it out",
                            msg_join(arena, &release->pythons, " or ")));
        return msg_format(arena, "%s cannot be bundled for Python %s", name, judge->spec->python);
    }
    if (!candidate->glibc_fits)
        return msg_format(arena, "%s needs glibc %s, and the target has %s", name,
                          candidate->build ? candidate->build->glibc : release->glibc,
                          judge->machine->glibc);
    if (candidate->assessment.cards != FIT_BAD)
        list_add(
            arena, remedies,
            msg_format(arena, "update the target's driver to %s or later", candidate->gpu.driver));
    return msg_format(arena, "%s with CUDA %s cannot work on the target: %s", name, candidate->cuda,
                      msg_join(arena, &candidate->assessment.reasons, "; "));
}

bool refuse_candidate(const VerdictContext *judge, const StackCandidate *candidate, Err *err) {
    Arena *arena = judge->arena;
    const Family *family = judge->family;
    TextList *specs = &judge->verdict->alternatives, ways = {0}, remedies = {0};
    err_set(err, ERR_UNFIT, "%s", fault_of(judge, candidate, &remedies));
    advise_nearest(judge, candidate->release, NULL, specs);
    if (specs->len > 0)
        list_add(arena, &ways, msg_format(arena, "use %s", msg_join(arena, specs, " or ")));
    if (ways.len > 0 && str_has(str_from(ways.items[0]), "Python"))
        ways.items[0] = msg_format(arena, "%s, with no other Python named", ways.items[0]);
    list_add_all(arena, &ways, &remedies);
    /* The hint names one stack. The newest is only for the JSON. */
    advise_nearest(judge, &family->releases.items[family->releases.len - 1], NULL, specs);
    if (ways.len == 0)
        return err_hint(err,
                        "the catalog has no release of %s for that target; try another "
                        "framework, or a newer catalog with --catalog",
                        family->title);
    return err_hint(err, "%s", msg_join(arena, &ways, "; or "));
}

void advise_others(const VerdictContext *judge, const StackCandidates *candidates,
                   const StackCandidate *chosen) {
    const StackSpec *spec = judge->spec;
    const StackCandidate *unwarned = NULL, *newer = NULL;
    if (spec->framework_version || spec->framework_series.len > 0 || spec->label_is_fixed)
        return;
    for (size_t i = 0; i < candidates->len; i++) {
        const StackCandidate *next = &candidates->items[i];
        if (!candidate_works(next) || !next->cuda_fits || next->assessment.cards != FIT_GOOD)
            continue;
        if (next->assessment.driver == FIT_GOOD && chosen->assessment.driver != FIT_GOOD &&
            (next->is_reachable || !chosen->is_reachable))
            unwarned = next;
        if (next->release > chosen->release && !next->is_reachable)
            newer = next;
    }
    if (unwarned)
        list_add(judge->arena, &judge->verdict->other_stacks,
                 msg_format(judge->arena,
                            "the newest stack that this driver supports in full is %s",
                            candidate_spec(judge, unwarned)));
    if (newer && judge->family->id == FAMILY_PYTORCH)
        list_add(judge->arena, &judge->verdict->other_stacks,
                 msg_format(judge->arena,
                            "%s is newer and fits too, but is only on PyTorch's own index",
                            candidate_spec(judge, newer)));
}
