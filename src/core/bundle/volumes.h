/* A bundle as the files NAME.001, NAME.002 and so on, which `cat` would join. */
#pragma once

#include "core/base/source.h"

#define VOLUMES_MAX 999
#define VOLUME_SUMS_ENDING ".volumes"

/* The bundle's own name, if `path` is one of its volumes or only they exist; otherwise NULL. */
const char *volumes_stem(Arena *arena, const char *path);
/* Undoes a replacement of the bundle or volume at `path` that was cut off. */
void volumes_recover(const char *path);
const char *volume_path(Arena *arena, const char *stem, uint64_t index);
/* A file that goes with a bundle: lab.tar.zst has lab.parity. */
const char *sidecar_path(Arena *arena, const char *stem, const char *ending);

/* The volumes that are there, as one source in which a gap fails to read. `*volume_bytes` is found
 * out if it is zero. Fails with ERR_INPUT if there is none. */
MUST_USE bool volumes_open(Arena *arena, const char *stem, uint64_t *volume_bytes, Source *out,
                           Err *err);
/* The size of a volume that best explains the files, for a bundle of `total` bytes. */
uint64_t volumes_likely_size(const char *stem, uint64_t total);
/* Fails with ERR_INTEGRITY, naming each that is missing or does not have its size. */
MUST_USE bool volumes_check(const char *stem, uint64_t total, Err *err);
/* "lab.002", or "lab.002 to .004". */
const char *volumes_label(Arena *arena, const char *stem, uint64_t volume_bytes, uint64_t start,
                          uint64_t size);
/* Makes an error more exact from the volumes' list of hashes, if that is there. The list is not
 * signed, so it never decides whether a bundle is sound. */
void volumes_explain(const char *stem, Err *err);
