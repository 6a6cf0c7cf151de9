#include "core/catalog/compatibility.h"

#include "core/base/dotted.h"

Fitness driver_fitness(Arena *arena, const GpuNeeds *needs, const char *cuda, const char *driver) {
    if (dotted_is_older(driver, needs->driver_floor))
        return (Fitness){
            FIT_BAD, str_format(arena, "driver %s is too old for CUDA %s, which needs %s or later",
                                driver, cuda, needs->driver_floor)};
    if (dotted_is_older(driver, needs->driver))
        return (Fitness){
            FIT_DOUBTFUL,
            str_format(arena,
                       "driver %s is older than CUDA %s's own (%s); it runs that CUDA, but cannot "
                       "compile its PTX, and newer features may be missing",
                       driver, cuda, needs->driver)};
    return (Fitness){.fit = FIT_GOOD};
}

const char *card_label(Arena *arena, Card card) {
    if (!card.compute_capability)
        return card.name ? card.name : "an unnamed card";
    if (!card.name)
        return str_format(arena, "a card of compute capability %s", card.compute_capability);
    return str_format(arena, "%s (compute capability %s)", card.name, card.compute_capability);
}

/* Machine code for X.y runs on X.z from z = y on; PTX can be compiled for anything later. */
static bool covers(const TextList *targets, const char *capability, bool across_generations) {
    for (size_t i = 0; i < targets->len; i++)
        if (dotted_compare(targets->items[i], capability) <= 0 &&
            (across_generations || dotted_part(targets->items[i], 0) == dotted_part(capability, 0)))
            return true;
    return false;
}

Fitness card_fitness(Arena *arena, const GpuNeeds *needs, Card card, const char *driver) {
    const char *capability = card.compute_capability, *label = card_label(arena, card);
    Fit miss = needs->kernels_confirmed ? FIT_BAD : FIT_DOUBTFUL;
    if (!capability)
        return (Fitness){.fit = FIT_GOOD};
    if (dotted_compare(capability, needs->oldest_card) < 0)
        return (Fitness){FIT_BAD, str_format(arena, "%s is too old: this stack needs %s or later",
                                             label, needs->oldest_card)};
    if (needs->fails_from && dotted_compare(capability, needs->fails_from) >= 0)
        return (Fitness){FIT_BAD, str_format(arena,
                                             "%s is too new: from %s on, this stack is known to "
                                             "hang, crash or give wrong results",
                                             label, needs->fails_from)};
    if (needs->kernels.len == 0 || covers(&needs->kernels, capability, false))
        return (Fitness){.fit = FIT_GOOD};
    const char *lack = str_format(arena, "this stack %s no kernels for %s, only for %s",
                                  needs->kernels_confirmed ? "has" : "probably has", label,
                                  list_join(arena, &needs->kernels, ", "));
    if (!covers(&needs->ptx, capability, true))
        return (Fitness){miss, lack};
    if (dotted_is_older(driver, needs->driver))
        return (Fitness){miss,
                         str_format(arena, "%s, and a driver before %s cannot compile its PTX",
                                    lack, needs->driver)};
    return (Fitness){FIT_DOUBTFUL,
                     str_format(arena,
                                "%s; the driver compiles them at the first start, which can "
                                "take half an hour",
                                lack)};
}
