/* The catalog's graphics cards: from a name to a compute capability, and the drivers that run it.
 */
#pragma once

#include "core/catalog/compatibility.h"
#include "core/model/platform.h"

typedef struct {
    const char *compute_capability, *name;
    const char *first_driver[PLATFORM_COUNT], *last_branch; /* each may be NULL */
} Architecture;

typedef struct {
    const char *name, *compute_capability;
    bool recalled;
} CardModel;

typedef struct {
    const char *series, *driver[PLATFORM_COUNT];
} EarlyCuda;

typedef struct {
    VEC(Architecture) architectures; /* oldest first */
    VEC(CardModel) models;
    VEC(EarlyCuda) early_cuda; /* series that no stack uses, oldest first */
    TextList other_makers;     /* words in the names of cards that are not NVIDIA's */
} CardTable;

/* `*out` lives in `arena`. Fails with ERR_INPUT. */
MUST_USE bool cards_load(Arena *arena, const json_t *newer, CardTable *out, Err *err);

/* Takes a name as people type it or as nvidia-smi prints and cuts it. The result keeps that name,
 * with a NULL capability if it is unknown or fits cards that differ. A bare capability, such as
 * "8.6" or "sm_86", gives a card with no name. */
Card card_identify(Arena *arena, const CardTable *table, const char *name);
/* Whether card_identify's answer rests on an unconfirmed row, and so may warn but not refuse. */
bool card_is_recalled(const CardTable *table, const char *name);
/* What an unidentified name may have meant, such as "RTX 3090" or "Quadro RTX 6000 or RTX 6000
 * Ada"; NULL if nothing is near. */
const char *card_suggest(Arena *arena, const CardTable *table, const char *name);
/* Whether nvidia-smi cut the name short. */
bool card_name_is_cut(const char *name);

/* Doubtful if the driver predates the card or has dropped it; never bad. What is not known fits. */
Fitness card_driver_fitness(Arena *arena, const CardTable *table, Card card, const char *platform,
                            const char *driver);
