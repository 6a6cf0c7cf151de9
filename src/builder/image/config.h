/* An image's name, and the settings that a container starts with. */
#pragma once

#include "builder/image/base.h"

/* "NAME:TAG", from what the user typed, which may be NULL. Fails with ERR_INPUT. */
MUST_USE bool image_name(Arena *arena, const char *typed, const Manifest *manifest,
                         const char **out, Err *err);
/* With a host before it, as engines store a name that has none. */
const char *image_full_name(Arena *arena, const char *name);
/* OCI's configuration, with the base's settings and layers. It lives in `arena`. */
json_t *image_config(Arena *arena, const ImageBase *base, const Manifest *manifest);
void image_config_add_layer(json_t *config, const char *name, Digest diff_id);
