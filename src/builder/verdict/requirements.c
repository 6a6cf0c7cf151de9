#include "builder/verdict/judge.h"
#include "core/base/dotted.h"

void require_tensorflow(const VerdictContext *judge, const Release *release, const char *extra,
                        const char *version) {
    Arena *arena = judge->arena;
    Verdict *verdict = judge->verdict;
    const char *typed = framework_project(judge->spec->framework);
    verdict->project = !judge_wants_gpu(judge)                   ? release->cpu_project
                       : list_has(&release->gpu_projects, typed) ? typed
                                                                 : release->gpu_projects.items[0];
    if (judge_wants_gpu(judge) && verdict->project != typed)
        list_add(arena, &verdict->notes,
                 msg_format(arena,
                            "the GPU build of TensorFlow %s is called %s, so that package is used",
                            dotted_series(arena, version), verdict->project));
    verdict->version = version;
    list_add(arena, &verdict->pip,
             str_format(arena, "%s%s==%s.*", verdict->project,
                        extra ? str_format(arena, "[%s]", extra) : "", version));
}

static const char *below_next_series(Arena *arena, const char *version) {
    return str_format(arena, "<%u.%u", (unsigned)dotted_part(version, 0),
                      (unsigned)dotted_part(version, 1) + 1);
}

static bool is_as_good(const StackCandidate *other, const StackCandidate *chosen) {
    return other->is_reachable && other->platform_fits && other->cuda_fits >= chosen->cuda_fits &&
           other->assessment.driver != FIT_BAD && !other->card_is_unlikely &&
           other->assessment.cards <= chosen->assessment.cards &&
           (!chosen->build->extra || text_equal(other->build->extra, chosen->build->extra));
}

/* Leaves the resolver every series that would do, since other packages may limit the choice. */
static const char *fitting_range(const VerdictContext *judge, const StackCandidates *candidates,
                                 const StackCandidate *chosen) {
    Arena *arena = judge->arena;
    const Release *first = judge->family->releases.items;
    const Release *last = first + judge->family->releases.len - 1;
    TextList fitting = {0}, parts = {0};
    for (size_t i = 0; i < candidates->len; i++)
        if (&candidates->items[i] == chosen || is_as_good(&candidates->items[i], chosen))
            list_add_once(arena, &fitting, candidates->items[i].release->series);
    if (fitting.len == 0) /* never, since `chosen` is one of them */
        return "";
    const char *oldest = fitting.items[0], *newest = fitting.items[fitting.len - 1];
    if (oldest != first->series || first->first)
        list_add(arena, &parts,
                 str_format(arena, ">=%s", oldest == first->series ? first->first : oldest));
    if (newest != last->series)
        list_add(arena, &parts, below_next_series(arena, newest));
    for (const Release *release = first; release <= last; release++)
        if (!list_has(&fitting, release->series) && dotted_compare(oldest, release->series) < 0 &&
            dotted_compare(release->series, newest) < 0)
            list_add(arena, &parts, str_format(arena, "!=%s.*", release->series));
    return list_join(arena, &parts, ",");
}

static const Pair *choose_pair(const StackSpec *spec, const Release *release) {
    const Pair *chosen = &release->pairs.items[release->pairs.len - 1];
    for (size_t i = 0; i < release->pairs.len; i++)
        if (list_has(&spec->framework_releases, release->pairs.items[i].versions[PAIR_TORCH]))
            chosen = &release->pairs.items[i];
    return chosen;
}

/* A local version can be asked for only exactly, and its companions must have the same one. */
static void require_variant(const VerdictContext *judge, const Pair *pair, const char *label) {
    Arena *arena = judge->arena;
    Verdict *verdict = judge->verdict;
    const char *named = judge->spec->framework_version;
    verdict->variant = label;
    verdict->version = dotted_parts(named) > 2 ? named : pair->versions[PAIR_TORCH];
    list_add(arena, &verdict->pip, str_format(arena, "torch==%s+%s", verdict->version, label));
    for (PairPart part = PAIR_TORCHVISION; part < PAIR_COUNT; part++)
        if (pair->versions[part] && text_equal(verdict->version, pair->versions[PAIR_TORCH]))
            VEC_PUSH(arena, &verdict->caps,
                     (VersionCap){str_format(arena, "%s==%s+%s", pair_projects[part],
                                             pair->versions[part], label),
                                  N_("it must be of the same build as PyTorch")});
}

/* Newer companions do not all say which PyTorch they need, and each that is tried costs a download.
 */
static void cap_companions(const VerdictContext *judge, const Pair *pair) {
    Arena *arena = judge->arena;
    for (PairPart part = PAIR_TORCHVISION; part < PAIR_COUNT; part++)
        if (pair->versions[part])
            VEC_PUSH(arena, &judge->verdict->caps,
                     (VersionCap){str_format(arena, "%s%s", pair_projects[part],
                                             below_next_series(arena, pair->versions[part])),
                                  N_("later versions are for a later PyTorch")});
}

void require_wheel_framework(const VerdictContext *judge, const StackCandidates *candidates,
                             const StackCandidate *chosen) {
    Arena *arena = judge->arena;
    const StackSpec *spec = judge->spec;
    Verdict *verdict = judge->verdict;
    bool is_pytorch = judge->family->id == FAMILY_PYTORCH;
    bool is_open = !spec->framework_version && !spec->label_is_fixed;
    const Pair *pair = is_pytorch ? choose_pair(spec, chosen->release) : NULL;
    verdict->project = framework_project(spec->framework);
    verdict->version = spec->framework_version ? spec->framework_version : chosen->release->series;
    verdict->pair = pair;
    if (pair &&
        (spec->label_is_fixed ? spec->label != NULL
         : chosen->build      ? !chosen->is_reachable
                         : !catalog_pytorch_is_for_cpu(judge->catalog, chosen->release->series))) {
        require_variant(judge, pair, chosen->build ? chosen->build->label : "cpu");
        return;
    }
    if (pair && (spec->framework_version ||
                 chosen->release != candidates->items[candidates->len - 1].release))
        cap_companions(judge, pair);
    if (!spec->framework_version &&
        spec->framework_series.len != 1) /* the resolver may yet take another series */
        verdict->pythons = (TextList){0};
    const char *range = spec->framework_version
                            ? str_format(arena, "==%s.*", chosen->release->series)
                        : is_open && chosen->build ? fitting_range(judge, candidates, chosen)
                                                   : "";
    if (chosen->build && chosen->build->extra)
        list_add(arena, &verdict->pip,
                 str_format(arena, "%s[%s]%s", verdict->project, chosen->build->extra, range));
    else if (range[0])
        list_add(arena, &verdict->pip, str_format(arena, "%s%s", verdict->project, range));
}
