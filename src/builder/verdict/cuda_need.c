#include "builder/verdict/cuda_need.h"

#include "core/base/dotted.h"

const LockedPackage *packages_cuda_runtime(const LockedPackages *packages, const char *cuda) {
    AUTO(arena_free) Arena scratch = {0};
    for (const LockedPackage *package = packages->items; package != VEC_END(packages); package++)
        if (!package->into && !package->extra_file &&
            patterns_match(&LIST_OF("nvidia-cuda-runtime*", "cudatoolkit", "cuda-cudart"),
                           package->name) &&
            dotted_part(package->version, 0) > 0 &&
            dotted_agree(dotted_series(&scratch, package->version), cuda))
            return package;
    return NULL;
}

bool known_package_describes(const KnownPackage *row, const LockedPackage *package) {
    return !row->first || text_equal(package->source, SOURCE_MAIN_INDEX);
}

static Str stem_of(const char *name) {
    static const char *const endings[] = {"-gpu", "-base", "-core", "-cuda"};
    Str stem = str_from(name);
    if (str_is(stem, "jaxlib") || str_starts(stem, "jax-cuda"))
        return STR("jax");
    if (str_is(stem, "pytorch") || str_is(stem, "pytorch-gpu"))
        return STR("torch");
    if (!str_eat(&stem, "lib"))
        str_eat(&stem, "py-");
    for (size_t i = 0; i < COUNT(endings); i++)
        str_eat_end(&stem, endings[i]);
    return stem;
}

static bool has_stem(const TextList *names, const char *name) {
    for (size_t i = 0; i < names->len; i++)
        if (str_equal(stem_of(names->items[i]), stem_of(name)))
            return true;
    return false;
}

bool lock_requests(const Lock *lock, const char *name) { return has_stem(&lock->requested, name); }

bool lock_is_cpu_only(const Lock *lock, const char *name) {
    return has_stem(&lock->cpu_only, name);
}

const char *hint_cpu_only(Arena *arena, const char *name) {
    return msg_format(arena, "to use %s on the CPU, add --cpu-only %s", name, name);
}

/* That of the runtime which is there already; or else the newest that the driver supports in full,
 * or failing that the oldest that NVIDIA has wheels of. */
static const CudaRelease *toolkit_for(Arena *arena, const Catalog *catalog, const Machine *machine,
                                      const LockedPackage *runtime, const char *cuda) {
    const CudaRelease *best =
        runtime ? catalog_cuda(catalog, dotted_series(arena, runtime->version)) : NULL;
    for (const CudaRelease *next = catalog->cuda.items;
         !(runtime && best) && next != VEC_END(&catalog->cuda); next++)
        if (dotted_agree(next->series, cuda) &&
            (!best || best->wheels.len == 0 || !dotted_is_older(machine->driver, next->driver)))
            best = next;
    return best;
}

/* ",<9.11" where later ones have dropped one of the cards. */
static const char *cudnn_limit(Arena *arena, const Catalog *catalog, const Machine *machine,
                               const char *cudnn) {
    for (const CudnnLimit *limit = catalog->cudnn.items; limit != VEC_END(&catalog->cudnn); limit++)
        for (const Card *card = machine->cards.items; card != VEC_END(&machine->cards); card++)
            if (dotted_is_update(limit->first, cudnn) && card->compute_capability &&
                dotted_compare(card->compute_capability, limit->oldest_card) < 0)
                return str_format(arena, ",<%s", limit->first);
    return "";
}

static Amendments supply(Arena *arena, const CudaNeed *need, const CudaRelease *toolkit,
                         const char *cudnn_range, bool from_conda) {
    Amendments remedy = {0};
    TextList texts = {0}, added = {0};
    const TextList *of_toolkit = from_conda ? &toolkit->conda : &toolkit->wheels;
    if (!need->has_cuda) {
        list_add_all(arena, &texts, of_toolkit);
        list_add(arena, &added, str_format(arena, "CUDA %s", toolkit->series));
    } else if (from_conda && of_toolkit->len > 0) { /* the first says which CUDA cuDNN is for */
        list_add(arena, &texts, of_toolkit->items[0]);
    }
    if (cudnn_range) {
        list_add(arena, &texts,
                 from_conda ? str_format(arena, "cudnn %s", cudnn_range)
                            : str_format(arena, "nvidia-cudnn-cu%u%s",
                                         (unsigned)dotted_part(toolkit->series, 0), cudnn_range));
        list_add(arena, &added, str_format(arena, "cuDNN %s", need->cudnn));
    }
    for (size_t i = 0; i < texts.len; i++)
        VEC_PUSH(arena, from_conda ? &remedy.conda : &remedy.wheels,
                 (RequestedPackage){
                     .text = texts.items[i], .origin = need->package->name, .from_stack = true});
    list_add(arena, &remedy.notes,
             msg_format(arena, "added %s, which %s needs", msg_join(arena, &added, " and "),
                        need->package->name));
    return remedy;
}

Finding cuda_need_finding(Arena *arena, const Catalog *catalog, const Machine *machine,
                          const Lock *lock, CudaNeed need) {
    const LockedPackage *package = need.package,
                        *runtime = packages_cuda_runtime(&lock->packages, need.cuda);
    const CudaRelease *toolkit = toolkit_for(arena, catalog, machine, runtime, need.cuda);
    const char *lacking = need.has_cuda ? str_format(arena, "cuDNN %s", need.cudnn)
                                        : str_format(arena, "CUDA %s", need.cuda);
    const char *range =
        need.cudnn && !need.has_cudnn
            ? str_format(arena, ">=%s,<%u%s", need.cudnn, (unsigned)dotted_part(need.cudnn, 0) + 1,
                         cudnn_limit(arena, catalog, machine, need.cudnn))
            : NULL;
    Finding finding = {
        .weight =
            lock_requests(lock, package->name) ? FINDING_REFUSES : FINDING_WARNS_UNLESS_STRICT,
        .text =
            msg_format(arena, "%s %s needs %s, which the bundle lacks, so it cannot use the GPU",
                       package->name, package->version, lacking),
        .hint = msg_format(arena,
                           "build from a spec that has \"%s\", with an index or a channel that has "
                           "NVIDIA's packages; or %s",
                           lacking, hint_cpu_only(arena, package->name))};
    if (toolkit && toolkit->wheels.len > 0 && !(runtime && runtime->kind == PACKAGE_CONDA))
        VEC_PUSH(arena, &finding.remedies, supply(arena, &need, toolkit, range, false));
    if (toolkit && !lock_is_wheels_only(lock))
        VEC_PUSH(arena, &finding.remedies, supply(arena, &need, toolkit, range, true));
    return finding;
}
