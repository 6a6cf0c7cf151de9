/* conda takes a CPU build without a word when the GPU one needs another Python or glibc. */
#include "builder/resolve/steps.h"
#include "core/base/dotted.h"

#define GPU_BUILDS "^.*(cuda|gpu|cu[0-9][0-9]).*$"

/* With a NULL `name`, whether any line does. */
static bool asks_for_cpu(const LockReview *review, const char *name) {
    const RequestedPackages *lines = &review->inputs->request->conda;
    for (const RequestedPackage *line = lines->items; line != VEC_END(lines); line++)
        if (str_has(str_from(line->text), "cpu") && (!name || str_has(str_from(line->text), name)))
            return true;
    return !name && review->inputs->request->stack.processor == PROCESSOR_CPU;
}

static bool has_gpu_builds(const LockReview *review, const char *name, bool *out, Err *err) {
    Channels *channels = NULL;
    const Records *records = NULL;
    *out = false;
    if (!solve_channels(review->inputs, &channels, err) ||
        !channels_find(channels, name, &records, err))
        return false;
    for (size_t i = 0; i < records->len && !*out; i++) {
        const char *variant = conda_build_variant(review->arena, records->items[i].build);
        *out = variant && !text_equal(variant, "cpu");
    }
    return true;
}

/* A later glibc fits fewer targets, so it comes second. */
static void add_remedies(const LockReview *review, Finding *finding, RequestedPackage limit,
                         const char *for_what) {
    Arena *arena = review->arena;
    const char *glibc = review->lock->target.glibc;
    Amendments same = {0}, later = amendments_for_glibc(arena, GPU_BUILDS_GLIBC, for_what);
    VEC_PUSH(arena, &same.conda_constraints, limit);
    VEC_PUSH(arena, &later.conda_constraints, limit);
    VEC_PUSH(arena, &finding->remedies, same);
    if (glibc && !review->inputs->request->target.glibc &&
        dotted_compare(glibc, GPU_BUILDS_GLIBC) < 0)
        VEC_PUSH(arena, &finding->remedies, later);
}

static bool review_build(LockReview *review, const LockedPackage *package, Err *err) {
    Arena *arena = review->arena;
    bool is_framework = bundled_conda_framework(package) != FRAMEWORK_NONE, has_choice = false;
    bool is_requested = lock_requests(review->lock, package->name),
         has_cpu_line = asks_for_cpu(review, NULL);
    if (!text_equal(bundled_build_kind(package), "cpu") ||
        lock_is_cpu_only(review->lock, package->name) || asks_for_cpu(review, package->name) ||
        !(is_requested || (is_framework && !has_cpu_line)))
        return true;
    if (!has_gpu_builds(review, package->name, &has_choice, err))
        return false;
    Finding finding = {
        .weight = has_cpu_line || !(has_choice || is_framework) ? FINDING_WARNS_UNLESS_STRICT
                                                                : FINDING_REFUSES,
        .text = msg_format(arena, "the GPU is asked for, but conda's %s %s is a CPU build",
                           package->name, package->version),
        .hint = msg_format(arena, "to see why no GPU build fits, ask for %s=*=*cuda*; or, %s",
                           package->name, hint_cpu_only(arena, package->name))};
    if (has_choice)
        add_remedies(
            review, &finding,
            (RequestedPackage){.text = str_format(arena, "%s * " GPU_BUILDS, package->name),
                               .origin = N_("the request for the GPU")},
            msg_format(arena, "the GPU build of %s", package->name));
    VEC_PUSH(arena, &review->findings, finding);
    return true;
}

/* Its PTX may do for a later card. `build` reads that from the files. */
static void review_cuda_age(LockReview *review) {
    Arena *arena = review->arena;
    const Cards *cards = &review->inputs->machine.cards;
    const char *cuda = review->lock->stack.cuda;
    if (!cuda || review->solution->judgement.verdict.cuda ||
        !packages_find(&review->lock->packages, "cuda-version"))
        return;
    for (const Card *card = cards->items; card != VEC_END(cards); card++) {
        const char *first =
            card->compute_capability
                ? catalog_cuda_of_card(&review->inputs->catalog, card->compute_capability)
                : NULL;
        if (dotted_compare(cuda, first) >= 0)
            continue;
        Finding finding = {
            .weight = FINDING_WARNS,
            .text = msg_format(arena,
                               "conda's builds are for CUDA %s, which cannot compile for %s, so "
                               "they may start slowly or not use the GPU",
                               cuda, card_label(arena, *card)),
            .hint = msg_format(arena, "ask for releases that have a build for CUDA %s or later",
                               first)};
        add_remedies(review, &finding,
                     (RequestedPackage){.text = str_format(arena, "cuda-version >=%s", first),
                                        .origin = N_("the target's card")},
                     str_format(arena, "CUDA %s", first));
        VEC_PUSH(arena, &review->findings, finding);
    }
}

static bool breaks_cap(const LockReview *review, const VersionCap *cap) {
    Requirement limit;
    Version version;
    Err malformed;
    const LockedPackage *package =
        requirement_parse(review->arena, str_from(cap->requirement), &limit, &malformed)
            ? packages_find(&review->lock->packages, limit.name)
            : NULL;
    return package && version_parse(str_from(package->version), &version) &&
           !specifier_admits(&limit.specifier, &version);
}

static void review_caps(LockReview *review, const LockedPackage *package, Framework framework) {
    const Family *family = &review->inputs->catalog.families[family_of(framework)];
    for (const Release *release = family->releases.items; release != VEC_END(&family->releases);
         release++) {
        for (const VersionCap *cap = release->caps.items;
             dotted_agree(release->series, package->version) && cap != VEC_END(&release->caps);
             cap++) {
            if (!breaks_cap(review, cap))
                continue;
            Amendments capped = {0};
            Finding finding = {.weight = FINDING_QUIET,
                               .text =
                                   msg_format(review->arena, "conda's %s %s needs %s",
                                              package->name, package->version, cap->requirement)};
            VEC_PUSH(review->arena, &capped.caps, *cap);
            /* Otherwise a later framework may be taken, which the cap is not for. */
            VEC_PUSH(review->arena, &capped.conda_constraints,
                     (RequestedPackage){.text = str_format(review->arena, "%s %s.*", package->name,
                                                           release->series),
                                        .origin = N_("the stack")});
            list_add(review->arena, &capped.notes,
                     msg_format(review->arena,
                                "limited to %s, since other releases do not work with %s %s",
                                cap->requirement, package->name, release->series));
            VEC_PUSH(review->arena, &finding.remedies, capped);
            VEC_PUSH(review->arena, &review->findings, finding);
        }
    }
}

bool review_conda(LockReview *review, Err *err) {
    const LockedPackages *packages = &review->lock->packages;
    bool wants_gpu = review->names_gpu || review->solution->judgement.verdict.cuda;
    for (const LockedPackage *package = packages->items; wants_gpu && package != VEC_END(packages);
         package++)
        if (!review_build(review, package, err))
            return false;
    review_cuda_age(review);
    for (const LockedPackage *package = packages->items; package != VEC_END(packages); package++)
        if (bundled_conda_framework(package) && review->inputs->request->conda_form < CONDA_EXPORT)
            review_caps(review, package, bundled_conda_framework(package));
    return true;
}
