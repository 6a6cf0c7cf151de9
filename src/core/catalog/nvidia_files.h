/* recipes/catalog/downloads.json: the files that NVIDIA has published. */
#pragma once

#include "core/model/lock.h"

typedef struct {
    CargoRole role;
    const char *name; /* a component's own; otherwise that of its role */
    const char *version;
    const char *cuda;     /* cuDNN: the series, or the major version, that it is built for */
    const char *platform; /* NULL for a manifest */
    const char *url, *file;
    bool has_sha256;
    Digest sha256;
    uint64_t size; /* zero if not known */
} Original;

typedef VEC(Original) Originals;

/* `*out` lives in `arena`. Fails with ERR_INPUT. */
MUST_USE bool originals_load(Arena *arena, const json_t *newer, Originals *out, Err *err);
const Original *original_with_hash(const Originals *originals, Digest sha256);
/* Also knows the names that browsers make of NVIDIA's, such as "NAME (1).tgz". */
const Original *original_with_name(const Originals *originals, const char *file);
/* "cuDNN 7.6.5.32 for CUDA 10.1 on linux-64". The version, CUDA and platform may be NULL. */
const char *original_label(Arena *arena, const Original *original);

/* The version in the name of a driver's installer, or NULL. `*platform` is then set. */
const char *driver_of_file_name(Arena *arena, const char *file, const char **platform);
/* The version of the driver inside a toolkit's installer, if its name has it. */
const char *driver_of_toolkit_name(Arena *arena, const char *file);
