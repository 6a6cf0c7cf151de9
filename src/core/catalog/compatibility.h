/* Whether a driver and a card can run a stack. `plan`, `install` and `doctor` all ask here. */
#pragma once

#include "core/model/gpu.h"

typedef enum { FIT_GOOD, FIT_DOUBTFUL, FIT_BAD } Fit;

typedef struct {
    Fit fit;
    const char *reason; /* a clause that needs no context; NULL if the fit is good */
} Fitness;

/* What is not known fits. */
Fitness driver_fitness(Arena *arena, const GpuNeeds *needs, const char *cuda, const char *driver);
Fitness card_fitness(Arena *arena, const GpuNeeds *needs, Card card, const char *driver);
/* "RTX 3090 (compute capability 8.6)", or as much of that as is known. */
const char *card_label(Arena *arena, Card card);
/* Whether a card's name, which may be NULL, has one of those words. */
bool card_has_word(const char *name, const TextList *words);
