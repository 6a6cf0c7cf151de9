/* recipes/catalog/downloads.json: the files that NVIDIA has published. */
#pragma once

#include "core/model/lock.h"

typedef struct {
    NvidiaRole role;
    const char *name; /* a component's own; otherwise that of its role */
    const char *version;
    const char *cuda;     /* cuDNN: the series, or the major version, that it is built for */
    const char *platform; /* NULL for a manifest */
    const char *url, *file;
    bool has_sha256;
    Digest sha256;
    uint64_t size; /* zero if not known */
} NvidiaFile;

typedef VEC(NvidiaFile) NvidiaFiles;

/* `*out` lives in `arena`. Fails with ERR_INPUT. */
MUST_USE bool nvidia_files_load(Arena *arena, const json_t *newer, NvidiaFiles *out, Err *err);
const NvidiaFile *nvidia_file_with_hash(const NvidiaFiles *nvidia_files, Digest sha256);
/* Also knows the names that browsers make of NVIDIA's, such as "NAME (1).tgz". */
const NvidiaFile *nvidia_file_with_name(const NvidiaFiles *nvidia_files, const char *file);
/* "cuDNN 7.6.5.32 for CUDA 10.1 on linux-64". The version, CUDA and platform may be NULL. */
const char *nvidia_file_label(Arena *arena, const NvidiaFile *nvidia_file);

/* The version in the name of a driver's installer, or NULL. `*platform` is then set. */
const char *driver_of_file_name(Arena *arena, const char *file, const char **platform);
/* The version of the driver inside a toolkit's installer, if its name has it. */
const char *driver_of_toolkit_name(Arena *arena, const char *file);
