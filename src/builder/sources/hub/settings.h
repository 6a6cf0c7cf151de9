/* The settings of huggingface_hub, read as it reads them. */
#pragma once

#include "core/base/err.h"
#include "core/base/str.h"

#define HUB_USUAL_ENDPOINT "https://huggingface.co"

/* It may hold a login. */
const char *hub_endpoint(Arena *arena);
/* The folder of the user's own cache, or NULL. */
const char *hub_user_cache(Arena *arena);

typedef struct {
    const char *text;   /* NULL if there is none */
    const char *origin; /* a variable or a file */
} HubToken;

MUST_USE bool hub_token(Arena *arena, HubToken *out, Err *err);
