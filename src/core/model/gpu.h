/* Graphics cards, and what a stack asks of them and of their driver. NULL means not known. */
#pragma once

#include "core/model/json.h"

typedef struct {
    const char *name, *compute_capability;
} Card;

typedef VEC(Card) Cards;

/* All empty for a stack that uses no GPU. Cards are named by compute capability. */
typedef struct GpuNeeds {
    const char *driver;       /* the toolkit's own */
    const char *driver_floor; /* the oldest that runs it at all */
    TextList kernels;         /* the cards that it has machine code for; empty if not known */
    TextList ptx;             /* those that it has source for, which a driver can compile */
    const char *oldest_card;  /* cuDNN's limit, whatever the kernels */
    const char *fails_from;   /* the first card on which the PTX is known not to work */
    TextList exact;           /* those of `kernels` that run on no later card */
    TextList fails_on;        /* models, such as "H20" */
    const char *fails_because;
    bool kernels_confirmed; /* otherwise a card that they miss is only warned about */

    /* Beside the framework, each package that has GPU code of its own. Only those have the rest. */
    VEC(struct GpuNeeds) packages;
    const char *name, *version, *cuda;
    bool is_optional; /* nobody asked for it, so it can only give a warning */
} GpuNeeds;

bool gpu_needs_exist(const GpuNeeds *needs);
/* Replaces an earlier one of that name. Unless it is optional, the whole then needs its driver. */
void gpu_needs_add_package(Arena *arena, GpuNeeds *whole, GpuNeeds package);

json_t *cards_to_json(const Cards *cards);
/* An absent list is empty. */
Cards cards_from_json(Fields *fields, const json_t *array);
/* null for a stack that uses no GPU. */
json_t *gpu_needs_to_json(const GpuNeeds *needs);
GpuNeeds gpu_needs_from_json(Fields *fields, const json_t *object);

/* "11.8" for PyTorch's label "cu118"; NULL for any other kind of word. */
const char *cuda_of_label(Arena *arena, Str label);
