/* Which conda channels to use, and where each one is. docs/reference/network.md has the rules. */
#pragma once

#include "builder/config/conda_config.h"
#include "builder/config/network.h"

/* `chosen` are from the options or the recipe, and `locked` are the names that a lock uses.
 * The addresses in the result are not checked yet, and may hold a login. */
Remotes channel_list(Arena *arena, const CondaConfig *config, const Addresses *chosen,
                     const TextList *locked);
/* Fails with ERR_INPUT if conda's settings forbid it. Its address has been checked. */
MUST_USE bool channel_check_allowed(Arena *arena, const CondaConfig *config, const Remote *channel,
                                    Err *err);
/* With its variables filled in, and without a final slash or subdir, as blogs often give it. */
const char *channel_tidy(Arena *arena, const char *channel);
/* Whether "name::package" means this channel. */
bool channel_is_called(const Remote *channel, const char *name);
/* What a lock calls the channel with that name or address. */
const char *channel_name(Arena *arena, const char *channel);
/* Anaconda's own channels have terms of their own, and do not mix well with conda-forge. */
bool channel_is_anacondas(const char *channel);
/* A name where that leads to the channel from any machine, or else its address without a login.
 * NULL if the address has a token or is local. */
const char *channel_portable(Arena *arena, const char *channel);
