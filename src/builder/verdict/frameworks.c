/* More than one framework in a stack. NVIDIA's wheels of every CUDA have the same paths for cuDNN
 * and NCCL, and each framework pins its own, so TensorFlow loads those that PyTorch brings. */
#include "builder/verdict/judge.h"
#include "core/base/dotted.h"

typedef struct {
    Arena *arena;
    const Catalog *catalog;
    const Machine *machine;
    bool strict;
} Judging;

static bool give(const Judging *judging, const StackSpec *spec, Verdict *out, Err *err) {
    return verdict_for(judging->arena, judging->catalog, spec, judging->machine, judging->strict,
                       out, err);
}

/* The verdict on one series; false if the spec rules that out or it cannot work. */
static bool give_for_series(const Judging *judging, StackSpec spec, const char *series,
                            Verdict *out) {
    Err refused;
    if (!dotted_agree(spec.framework_version, series) ||
        (spec.framework_series.len > 0 && !list_has(&spec.framework_series, series)))
        return false;
    spec.framework_version = spec.framework_version ? spec.framework_version : series;
    return give(judging, &spec, out, &refused);
}

/* A TensorFlow whose CUDA is conda's, or that has none, has no pins to clash. */
static bool can_pair(const Verdict *tensorflow, const Verdict *torch) {
    if (!tensorflow->extra || !torch->cuda || !torch->cudnn || !tensorflow->cudnn)
        return true;
    return dotted_part(tensorflow->cuda, 0) == dotted_part(torch->cuda, 0) &&
           (dotted_agree(tensorflow->cudnn, torch->cudnn) ||
            dotted_is_update(torch->cudnn, tensorflow->cudnn));
}

typedef struct {
    const char *tensorflow;
    TextList torch; /* the series that go with it, newest first */
} FrameworkPair;

/* Only if no other will do is it a build that needs PyTorch's own index. */
static TextList torch_series_for(const Judging *judging, const Verdict *tensorflow,
                                 const StackSpec *torch) {
    const Family *family = &judging->catalog->families[FAMILY_PYTORCH];
    TextList usual = {0}, others = {0};
    for (size_t i = family->releases.len; i > 0; i--) {
        Verdict verdict;
        if (give_for_series(judging, *torch, family->releases.items[i - 1].series, &verdict) &&
            can_pair(tensorflow, &verdict))
            list_add_once(judging->arena, verdict.variant ? &others : &usual,
                          family->releases.items[i - 1].series);
    }
    return usual.len > 0 ? usual : others;
}

static FrameworkPair find_pair(const Judging *judging, const StackSpec *tensorflow,
                               const StackSpec *torch) {
    const Family *family = &judging->catalog->families[FAMILY_TENSORFLOW];
    FrameworkPair pair = {0};
    for (size_t i = family->releases.len; i > 0 && pair.torch.len == 0; i--) {
        Verdict verdict;
        pair.tensorflow = family->releases.items[i - 1].series;
        if (give_for_series(judging, *tensorflow, pair.tensorflow, &verdict))
            pair.torch = torch_series_for(judging, &verdict, torch);
    }
    return pair;
}

static bool refuse_pair(const Judging *judging, const StackSpec specs[2], Verdict *tensorflow,
                        const Verdict *torch, Err *err) {
    Arena *arena = judging->arena;
    StackSpec any_tensorflow = {.framework = specs[0].framework, .python = specs[0].python},
              any_torch = {.framework = FRAMEWORK_PYTORCH, .python = specs[0].python};
    FrameworkPair pairs[] = {find_pair(judging, &specs[0], &any_torch),
                             find_pair(judging, &any_tensorflow, &specs[1])};
    for (size_t i = 0; i < COUNT(pairs); i++)
        if (pairs[i].torch.len > 0)
            list_add_once(arena, &tensorflow->alternatives,
                          str_format(arena, "\"tf %s + torch %s\"", pairs[i].tensorflow,
                                     pairs[i].torch.items[0]));
    err_set(err, ERR_UNFIT,
            "no one set of CUDA libraries serves both frameworks: TensorFlow %s needs CUDA %u with "
            "cuDNN %s or a later %u.x, and PyTorch %s brings CUDA %s with cuDNN %s",
            tensorflow->version, (unsigned)dotted_part(tensorflow->cuda, 0), tensorflow->cudnn,
            (unsigned)dotted_part(tensorflow->cudnn, 0), torch->version, torch->cuda, torch->cudnn);
    if (tensorflow->alternatives.len == 0)
        return err_hint(err, "make a bundle for each framework");
    return err_hint(err, "use %s; or make a bundle for each framework",
                    msg_join(arena, &tensorflow->alternatives, " or "));
}

/* Judges both again, at the newest releases that go together. */
static bool share_cuda(const Judging *judging, const StackSpec *first, const StackSpec *second,
                       Verdict *tensorflow, Verdict *torch, Err *err) {
    Arena *arena = judging->arena;
    StackSpec specs[] = {*first, *second};
    FrameworkPair pair = {.tensorflow = tensorflow->version,
                          .torch = torch_series_for(judging, tensorflow, second)};
    pair = pair.torch.len > 0 ? pair : find_pair(judging, first, second);
    if (pair.torch.len == 0)
        return refuse_pair(judging, specs, tensorflow, torch, err);
    const char *newest = pair.torch.items[0];
    specs[1].framework_series = pair.torch;
    if (!give(judging, &specs[1], torch, err))
        return false;
    list_add(arena, &torch->pip,
             str_format(arena, "torch>=%s,<%u.%u", pair.torch.items[pair.torch.len - 1],
                        (unsigned)dotted_part(newest, 0), (unsigned)dotted_part(newest, 1) + 1));
    specs[0].framework_version =
        first->framework_version ? first->framework_version : pair.tensorflow;
    specs[0].shared_cuda = torch->cuda;
    specs[0].shared_cudnn = torch->cudnn;
    if (!give(judging, &specs[0], tensorflow, err))
        return false;
    if (tensorflow->cuda_from_wheels)
        list_add(
            arena, &tensorflow->notes,
            N_("TensorFlow loads the CUDA and cuDNN that PyTorch brings, so the bundle has one "
               "set of them"));
    return true;
}

static void join(Arena *arena, Verdict *whole, const Verdict *other) {
    GpuNeeds needs = other->gpu;
    list_add_all(arena, &whole->pip, &other->pip);
    list_add_all(arena, &whole->notes, &other->notes);
    list_add_all(arena, &whole->other_stacks, &other->other_stacks);
    list_add_all(arena, &whole->warnings, &other->warnings);
    for (size_t i = 0; i < other->caps.len; i++)
        VEC_PUSH(arena, &whole->caps, other->caps.items[i]);
    whole->status = MAX(whole->status, other->status);
    whole->glibc = dotted_later(whole->glibc, other->glibc);
    whole->other_variant = other->variant ? other->variant : whole->other_variant;
    needs.name = other->project;
    needs.version = str_from(other->version).ptr;
    needs.cuda = other->cuda;
    if (needs.driver_floor)
        gpu_needs_add_package(arena, &whole->gpu, needs);
}

/* JAX takes its CUDA by range, so it can use the first framework's if it has a build for that. */
static bool give_beside(const Judging *judging, const Verdict *whole, const StackSpec *spec,
                        Verdict *out, Err *err) {
    StackSpec same = *spec;
    Err refused;
    if (!give(judging, spec, out, err))
        return false;
    if (spec->framework != FRAMEWORK_JAX || !out->cuda || !whole->cuda_from_wheels ||
        !whole->cuda || spec->label_is_fixed)
        return true;
    Verdict fitted;
    same.cuda = str_format(judging->arena, "%u", (unsigned)dotted_part(whole->cuda, 0));
    if (give(judging, &same, &fitted, &refused) && !fitted.extra_cuda)
        *out = fitted;
    return true;
}

bool verdict_for_all(Arena *arena, const Catalog *catalog, const StackSpec *spec,
                     const StackSpecs *others, const Machine *machine, bool strict, Verdict *out,
                     Err *err) {
    Judging judging = {.arena = arena, .catalog = catalog, .machine = machine, .strict = strict};
    if (!give(&judging, spec, out, err))
        return false;
    for (const StackSpec *other = others->items; other != VEC_END(others); other++) {
        Verdict verdict;
        if (!give_beside(&judging, out, other, &verdict, err)) {
            out->alternatives = verdict.alternatives;
            return false;
        }
        if (other->framework == FRAMEWORK_PYTORCH && out->extra && verdict.cuda &&
            verdict.status != STATUS_UNKNOWN && out->status != STATUS_UNKNOWN &&
            !share_cuda(&judging, spec, other, out, &verdict, err))
            return false;
        join(arena, out, &verdict);
    }
    return true;
}
