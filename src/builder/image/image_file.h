/* One tar file that is both an OCI layout and what `docker save` writes. They share the blobs. */
#pragma once

#include "builder/image/base.h"
#include "builder/image/layers.h"

/* The name of its first member. */
#define IMAGE_FIRST_MEMBER "oci-layout"

typedef struct {
    const char *name;
    const ImageBase *base;
    json_t *config; /* it gains the new layers */
    ImageLayers layers;
    Console *console;
} ImageContent;

/* `*manifest` is the image's manifest, as it was written. */
MUST_USE bool image_file_write(Arena *arena, const ImageContent *content, OsFile *out,
                               json_t **manifest, Err *err);
