/* What a mirror's server makes of a request in the Hugging Face Hub's form. */
#pragma once

#include "core/base/str.h"

typedef struct {
    const char *path;         /* the file in the tree, or NULL */
    const char *error_code;   /* the Hub's, if there is no `path` */
    const char *commit, *tag; /* for a download; the tag is quoted */
} HubRoute;

/* False if `target` has another form. `recursive` is that argument's value, or NULL. */
bool hub_route(Arena *arena, const char *mirror, const char *target, const char *recursive,
               HubRoute *out);
