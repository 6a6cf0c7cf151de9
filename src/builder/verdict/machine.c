#include "builder/verdict/machine.h"

#include "core/base/dotted.h"
#include "core/catalog/cards.h"
#include "core/catalog/system.h"

#define NAMES_SHOWN 8

static const char *unknown_card(Arena *arena, const CardTable *table, const char *name) {
    const char *near = card_suggest(arena, table, name);
    return msg_format(arena,
                      "the card '%s' is not known, so it is not checked; %sgive its full name or "
                      "its compute capability, as in --gpu 8.6",
                      str_from(name).ptr,
                      near ? msg_format(arena, "did you mean %s? If not, ", near) : "");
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

static bool is_alike(const Machine *a, const Machine *b) {
    bool is_same = text_equal(a->driver, b->driver) && a->cards.len == b->cards.len;
    for (size_t i = 0; is_same && i < a->cards.len; i++)
        is_same = text_equal(a->cards.items[i].name, b->cards.items[i].name);
    return is_same;
}

static const char *said_of(Arena *arena, const Machine *kind, const char *text) {
    return msg_format(arena, "on %s, %s", msg_join_some(arena, kind->names, NAMES_SHOWN, ", "),
                      text);
}

/* Each card is judged with its own machine's driver. */
static void add_kinds(Arena *arena, const CardTable *table, const Target *target, Machine *out) {
    for (const TargetMachine *one = target->machines.items; one != VEC_END(&target->machines);
         one++) {
        Target own = {.platform = target->platform,
                      .driver = one->driver ? dotted_later(one->driver, target->driver) : NULL};
        Machine kind = {.driver = own.driver};
        size_t index = 0;
        for (size_t i = 0; i < one->cards.len; i++)
            add_card(arena, table, &own, one->cards.items[i], &kind);
        while (index < out->kinds.len && !is_alike(&out->kinds.items[index], &kind))
            index++;
        if (!machine_has_gpu(&kind))
            continue;
        if (index == out->kinds.len)
            VEC_PUSH(arena, &out->kinds, kind);
        list_add(arena, &out->kinds.items[index].names, one->name);
    }
    out->warnings = (TextList){0};
    for (const Machine *kind = out->kinds.items; kind != VEC_END(&out->kinds); kind++)
        for (size_t i = 0; i < kind->warnings.len; i++)
            list_add(arena, &out->warnings, said_of(arena, kind, kind->warnings.items[i]));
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
    else if (target->machines.len > 0)
        add_kinds(arena, &table, target, out);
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
            err_set(err, ERR_UNFIT, "%s needs a CPU with %s, and the target's CPU lacks it",
                    framework, needed->items[k]);
            return err_hint(err, "use PyTorch, or conda's build; in a virtual machine, set the CPU "
                                 "type to the host's");
        }
    }
    return true;
}

bool machine_has_gpu(const Machine *machine) { return machine->driver || machine->cards.len > 0; }

static bool has_card_from(const Cards *cards, const char *oldest) {
    for (const Card *card = cards->items; card != VEC_END(cards); card++)
        if (!card->compute_capability || dotted_compare(card->compute_capability, oldest) >= 0)
            return true;
    return false;
}

bool machine_has_card_from(const Machine *machine, const char *oldest) {
    for (const Machine *kind = machine->kinds.items; kind != VEC_END(&machine->kinds); kind++)
        if (kind->cards.len > 0 && !has_card_from(&kind->cards, oldest))
            return false;
    return has_card_from(&machine->cards, oldest);
}

static Assessment assess_one(Arena *arena, const Machine *machine, const GpuNeeds *needs,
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

/* A stack fits several machines as well as it fits the worst of them. */
Assessment machine_assess(Arena *arena, const Machine *machine, const GpuNeeds *needs,
                          const char *cuda) {
    Assessment all = {0};
    TextList doubts = {0};
    if (machine->kinds.len == 0)
        return assess_one(arena, machine, needs, cuda);
    for (size_t i = 0; i < machine->kinds.len; i++) {
        Machine kind = machine->kinds.items[i];
        kind.cards_recalled &= machine->cards_recalled;
        Assessment one = assess_one(arena, &kind, needs, cuda);
        all.driver = MAX(all.driver, one.driver);
        all.cards = MAX(all.cards, one.cards);
        for (size_t k = 0; k < one.reasons.len; k++)
            list_add(arena, assessment_is_bad(&one) ? &all.reasons : &doubts,
                     said_of(arena, &kind, one.reasons.items[k]));
    }
    if (!assessment_is_bad(&all))
        all.reasons = doubts;
    return all;
}

bool assessment_is_bad(const Assessment *assessment) {
    return assessment->driver == FIT_BAD || assessment->cards == FIT_BAD;
}

/* A card that only PTX reaches needs more than the floor. */
const char *driver_required(Arena *arena, const GpuNeeds *needs, const Cards *cards) {
    for (const Card *card = cards->items; card != VEC_END(cards); card++)
        if (card_fitness(arena, needs, *card, needs->driver_floor).fit == FIT_BAD &&
            card_fitness(arena, needs, *card, needs->driver).fit != FIT_BAD)
            return needs->driver;
    return needs->driver_floor;
}
