#include "builder/verdict/machine.h"

#include "core/catalog/cards.h"
#include "core/catalog/system.h"

static const char *unknown_card(Arena *arena, const CardTable *table, const char *name) {
    const char *near = card_suggest(arena, table, name);
    return str_format(arena,
                      "the card '%s' is not known, so it is unchecked; %sgive its full name or "
                      "its compute capability, as in --gpu 8.6",
                      str_from(name).ptr,
                      near ? str_format(arena, "did you mean %s? If not, ", near) : "");
}

static void add_card(Arena *arena, const CardTable *table, const Target *target, Card card,
                     Machine *machine) {
    if (!card.compute_capability && card.name) {
        machine->cards_recalled |= card_is_recalled(table, card.name);
        card = card_identify(arena, table, card.name);
    }
    for (size_t i = 0; i < machine->cards.len; i++)
        if (text_equal(machine->cards.items[i].name, card.name) &&
            text_equal(machine->cards.items[i].compute_capability, card.compute_capability))
            return;
    VEC_PUSH(arena, &machine->cards, card);
    Fitness fitness = card_driver_fitness(arena, table, card, target->platform, target->driver);
    if (!card.compute_capability)
        list_add(arena, &machine->warnings, unknown_card(arena, table, card.name));
    else if (fitness.fit != FIT_GOOD)
        list_add(arena, &machine->warnings, fitness.reason);
}

bool machine_of_target(Arena *arena, const json_t *newer, const Target *target, Machine *out,
                       Err *err) {
    CardTable table;
    *out = (Machine){.driver = target->driver, .glibc = target->glibc};
    if (!target->gpu && target->cards.len == 0)
        return true;
    if (!cards_load(arena, newer, &table, err))
        return false;
    if (target->cards.len == 0 && card_has_word(target->gpu, &table.other_makers)) {
        err_set(err, ERR_UNFIT, "'%s' is not one of NVIDIA's cards, so CUDA cannot run on it",
                target->gpu);
        return err_hint(err, "leave out --gpu. Then ask for the CPU, as in torch-cpu, or name the "
                             "packages that the card's maker gives");
    }
    for (size_t i = 0; i < target->cards.len; i++)
        add_card(arena, &table, target, target->cards.items[i], out);
    if (target->cards.len == 0)
        add_card(arena, &table, target, (Card){.name = target->gpu}, out);
    return true;
}

bool target_check_cpu(Arena *arena, const json_t *newer, const Target *target,
                      const char *framework, Err *err) {
    SystemFacts facts;
    Str rest = str_from(framework), project = str_take_until(&rest, " ");
    const char *package = str_is(project, "jax") ? "jaxlib" : str_copy(arena, project);
    if (target->cpu_features.len == 0)
        return true;
    if (!system_load(arena, newer, target->platform, &facts, err))
        return false;
    for (size_t i = 0; i < facts.cores.len; i++) {
        const TextList *needed = &facts.cores.items[i].wheel_cpu_features;
        for (size_t k = 0; k < needed->len; k++) {
            if (!patterns_match(&facts.cores.items[i].packages, package) ||
                list_has(&target->cpu_features, needed->items[k]))
                continue;
            err_set(err, ERR_UNFIT, "%s needs a CPU with %s, and the target's lacks it", framework,
                    needed->items[k]);
            return err_hint(err, "take PyTorch or conda's build; in a virtual machine, have the "
                                 "host's CPU type passed through");
        }
    }
    return true;
}

bool machine_has_gpu(const Machine *machine) { return machine->driver || machine->cards.len > 0; }

Assessment machine_assess(Arena *arena, const Machine *machine, const GpuNeeds *needs,
                          const char *cuda) {
    Fitness driver = driver_fitness(arena, needs, cuda, machine->driver);
    Assessment assessment = {.driver = driver.fit};
    size_t bad_cards = 0;
    if (driver.fit == FIT_BAD)
        list_add(arena, &assessment.reasons, driver.reason);
    for (size_t i = 0; i < machine->cards.len; i++) {
        Fitness card = card_fitness(arena, needs, machine->cards.items[i], machine->driver);
        bad_cards += card.fit == FIT_BAD;
        if (card.fit != FIT_GOOD) {
            assessment.cards = FIT_DOUBTFUL;
            list_add(arena, &assessment.reasons, card.reason);
        }
    }
    if (bad_cards > 0 && bad_cards == machine->cards.len && !machine->cards_recalled)
        assessment.cards = FIT_BAD;
    if (driver.fit == FIT_DOUBTFUL && assessment.cards != FIT_BAD)
        list_add(arena, &assessment.reasons, driver.reason);
    return assessment;
}

bool assessment_is_bad(const Assessment *assessment) {
    return assessment->driver == FIT_BAD || assessment->cards == FIT_BAD;
}
