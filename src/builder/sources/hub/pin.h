/* From the models that are asked for to a lock's pins. */
#pragma once

#include "builder/sources/hub/client.h"
#include "core/model/lock.h"

typedef struct {
    Arena *arena;
    const BuilderContext *context;
    const RequestedModels *requested;
    Hub *hub;
    HubModels models; /* one for each that is requested, with all its files */
} ListedModels;

/* A model in `kept` stays at its commit. This comes before solving, so that a wrong name fails at
 * once. */
MUST_USE bool models_list(Arena *arena, const BuilderContext *context,
                          const RequestedModels *requested, const HubModels *kept,
                          ListedModels *out, Err *err);
/* Adds them to a lock that has its packages. Only the files that are not in Git LFS are downloaded,
 * since the Hub lists no SHA-256 for those. */
MUST_USE bool models_pin(const ListedModels *listed, Lock *lock, Err *err);
