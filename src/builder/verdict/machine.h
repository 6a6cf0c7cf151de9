/* The target as the catalog sees it, and how well a stack's GPU needs are met there. */
#pragma once

#include "core/catalog/compatibility.h"
#include "core/model/target.h"

typedef struct Machine {
    const char *driver, *glibc;
    Cards cards;         /* one of each kind, with the compute capability filled in where known */
    bool cards_recalled; /* that of one is unconfirmed, so cards may not refuse a stack */
    TextList warnings;   /* about the machine itself, whatever the stack */
    /* For a target of several machines: each kind of them that has a card or a driver. */
    VEC(struct Machine) kinds;
    TextList names; /* of a kind's machines */
} Machine;

/* Fails with ERR_INPUT if the catalog's section of cards is malformed. */
MUST_USE bool machine_of_target(Arena *arena, const json_t *newer, const Target *target,
                                Machine *out, Err *err);
/* Fails with ERR_UNFIT if the target's CPU is known to lack what the wheels of `framework`, which
 * is "PROJECT VERSION" or NULL, are built for. */
MUST_USE bool target_check_cpu(Arena *arena, const json_t *newer, const Target *target,
                               const char *framework, Err *err);
/* Whether a card or a driver is named, which says that the GPU is meant to be used. */
bool machine_has_gpu(const Machine *machine);

/* Whether it has a card of that compute capability or later; of several machines, each that has
 * cards. */
bool machine_has_card_from(const Machine *machine, const char *oldest);

typedef struct {
    Fit driver, cards; /* the cards are bad only if each of them is */
    TextList reasons;  /* the worst first */
} Assessment;

Assessment machine_assess(Arena *arena, const Machine *machine, const GpuNeeds *needs,
                          const char *cuda);
bool assessment_is_bad(const Assessment *assessment);
/* The oldest driver with which the stack runs on these cards; NULL if that is not known. */
const char *driver_required(Arena *arena, const GpuNeeds *needs, const Cards *cards);
