/* Asks the Hugging Face Hub, or a mirror of it. */
#pragma once

#include "builder/context.h"
#include "builder/sources/hub/settings.h"
#include "core/model/hub_model.h"

typedef struct {
    const char *endpoint; /* with no login and no final slash */
    HubToken token;
    Http *http;
} Hub;

/* Sends nothing yet. `*out` lives in `arena`. */
MUST_USE bool hub_open(Arena *arena, Console *console, Hub **out, Err *err);
/* Fills in what the Hub says of `model` at `revision`, with all its files. Only a file in Git LFS
 * has its SHA-256 then. `model` needs its name. */
MUST_USE bool hub_describe(Arena *arena, const Hub *hub, const char *revision, HubModel *model,
                           Err *err);
TextList hub_file_urls(Arena *arena, const Hub *hub, const HubModel *model, const char *path);
/* Where the user's own Hugging Face cache may have the file. */
TextList hub_local_copies(Arena *arena, const HubModel *model, const HubFile *file);
