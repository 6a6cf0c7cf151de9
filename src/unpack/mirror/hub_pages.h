/* The Hub's answers for a mirror's models. */
#pragma once

#include "unpack/mirror/pages.h"

/* One for each name and commit, with the files that any bundle has of it. */
HubModels hub_models_of(Arena *arena, const MirrorIndex *contents);
void hub_pages_add(Arena *arena, const MirrorIndex *contents, MirrorPages *pages);
