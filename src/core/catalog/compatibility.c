#include "core/catalog/compatibility.h"

#include "core/base/dotted.h"

static const char *subject_of(Arena *arena, const GpuNeeds *needs) {
    return needs->name ? str_format(arena, "%s %s", needs->name, needs->version) : N_("this stack");
}

/* A package's own reason says more than that of the whole, so it wins a tie. */
static Fitness worse_of(Arena *arena, Fitness known, Fitness own, const GpuNeeds *package) {
    if (package->is_optional && own.fit == FIT_BAD)
        own = (Fitness){FIT_DOUBTFUL,
                        msg_format(arena, "%s, so that package will not use the GPU", own.reason)};
    return own.fit != FIT_GOOD && own.fit >= known.fit ? own : known;
}

Fitness driver_fitness(Arena *arena, const GpuNeeds *needs, const char *cuda, const char *driver) {
    Fitness fitness = {.fit = FIT_GOOD};
    if (dotted_is_older(driver, needs->driver_floor))
        fitness = (Fitness){
            FIT_BAD,
            needs->name
                ? msg_format(arena, "driver %s is too old for %s, whose CUDA %s needs %s or later",
                             driver, subject_of(arena, needs), str_from(needs->cuda).ptr,
                             needs->driver_floor)
                : msg_format(arena, "driver %s is too old for CUDA %s, which needs %s or later",
                             driver, str_from(cuda).ptr, needs->driver_floor)};
    else if (!needs->name && dotted_is_older(driver, needs->driver))
        fitness = (Fitness){
            FIT_DOUBTFUL,
            msg_format(
                arena,
                "driver %s is older than the driver that came with CUDA %s (%s). That CUDA still "
                "runs, but the driver cannot compile its PTX, and newer features may be missing",
                driver, str_from(cuda).ptr, needs->driver)};
    for (const GpuNeeds *own = needs->packages.items; own != VEC_END(&needs->packages); own++)
        fitness = worse_of(arena, fitness, driver_fitness(arena, own, own->cuda, driver), own);
    return fitness;
}

const char *card_label(Arena *arena, Card card) {
    if (!card.compute_capability)
        return card.name ? card.name : N_("an unnamed card");
    if (!card.name)
        return msg_format(arena, "a card of compute capability %s", card.compute_capability);
    return msg_format(arena, "%s (compute capability %s)", card.name, card.compute_capability);
}

bool card_has_word(const char *name, const TextList *words) {
    for (Str rest = str_from(name), word; str_next_word(&rest, " -_()", &word);)
        for (size_t i = 0; i < words->len; i++)
            if (str_is_any_case(word, words->items[i]))
                return true;
    return false;
}

/* Machine code for X.y runs on X.z from z = y on. */
static bool has_kernels(const GpuNeeds *needs, const char *capability) {
    for (size_t i = 0; i < needs->kernels.len; i++) {
        const char *target = needs->kernels.items[i];
        int order = dotted_compare(target, capability);
        if (order == 0 || (order < 0 && !list_has(&needs->exact, target) &&
                           dotted_part(target, 0) == dotted_part(capability, 0)))
            return true;
    }
    return false;
}

/* PTX can be compiled for anything later. */
static bool has_ptx(const GpuNeeds *needs, const char *capability) {
    for (size_t i = 0; i < needs->ptx.len; i++)
        if (dotted_compare(needs->ptx.items[i], capability) <= 0)
            return true;
    return false;
}

static Fitness kernel_fitness(Arena *arena, const GpuNeeds *needs, Card card, const char *driver) {
    Fit miss = needs->kernels_confirmed ? FIT_BAD : FIT_DOUBTFUL;
    bool is_known = needs->kernels.len > 0 || (needs->name && needs->ptx.len > 0);
    if (!is_known || has_kernels(needs, card.compute_capability))
        return (Fitness){.fit = FIT_GOOD};
    const char *only =
        needs->kernels.len > 0
            ? msg_format(arena, "only for %s", list_join(arena, &needs->kernels, ", "))
            : msg_format(arena, "only PTX for %s", list_join(arena, &needs->ptx, ", "));
    const char *lack =
        msg_format(arena,
                   needs->kernels_confirmed ? N_("%s has no kernels for %s, %s")
                                            : N_("%s probably has no kernels for %s, %s"),
                   subject_of(arena, needs), card_label(arena, card), only);
    if (!has_ptx(needs, card.compute_capability))
        return (Fitness){miss, lack};
    if (dotted_is_older(driver, needs->driver))
        return (Fitness){miss,
                         msg_format(arena, "%s, and a driver before %s cannot compile its PTX",
                                    lack, needs->driver)};
    return (Fitness){
        FIT_DOUBTFUL,
        msg_format(arena, "%s; the driver compiles them at the first start, which can take %s",
                   lack, needs->name ? N_("some minutes") : N_("half an hour"))};
}

static Fitness own_card_fitness(Arena *arena, const GpuNeeds *needs, Card card,
                                const char *driver) {
    const char *capability = card.compute_capability, *label = card_label(arena, card),
               *subject = subject_of(arena, needs);
    if (dotted_compare(capability, needs->oldest_card) < 0)
        return (Fitness){FIT_BAD, msg_format(arena, "%s is too old: %s needs %s or later", label,
                                             subject, needs->oldest_card)};
    if (needs->fails_from && dotted_compare(capability, needs->fails_from) >= 0)
        return (Fitness){FIT_BAD, msg_format(arena,
                                             "%s is too new: on cards from %s on, %s is known to "
                                             "hang, crash or give wrong results",
                                             label, needs->fails_from, subject)};
    if (card_has_word(card.name, &needs->fails_on))
        return (Fitness){FIT_BAD, msg_format(arena, "%s fails on %s: %s", subject, card.name,
                                             str_from(needs->fails_because).ptr)};
    return kernel_fitness(arena, needs, card, driver);
}

Fitness card_fitness(Arena *arena, const GpuNeeds *needs, Card card, const char *driver) {
    if (!card.compute_capability)
        return (Fitness){.fit = FIT_GOOD};
    Fitness fitness = own_card_fitness(arena, needs, card, driver);
    for (const GpuNeeds *own = needs->packages.items; own != VEC_END(&needs->packages); own++)
        fitness = worse_of(arena, fitness, own_card_fitness(arena, own, card, driver), own);
    return fitness;
}
