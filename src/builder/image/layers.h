/* Cuts an environment into layers that other images can share. */
#pragma once

#include "builder/image/rootfs.h"

typedef struct {
    const char *name;    /* for the image's history */
    RootEntries entries; /* by path, with the folders above them */
    uint64_t size;       /* of its files */
} ImageLayer;

typedef VEC(ImageLayer) ImageLayers;

ImageLayer layer_of_all(const Rootfs *rootfs, const char *name);
/* A large package, family of libraries or model gets a layer of its own. That goes by paths alone,
 * so a compact bundle gives the same layers. All that is generated comes last. */
ImageLayers layers_cut(const Rootfs *environment);
