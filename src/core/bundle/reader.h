/* Opens a bundle, and checks its frames. */
#pragma once

#include "core/base/map.h"
#include "core/bundle/trust.h"
#include "core/model/manifest.h"
#include "core/os/progress.h"

typedef struct {
    const char *path;
    const char *stem;      /* the path without a volume's number */
    uint64_t volume_bytes; /* zero for one file */
    Source file;
    Head head;
    uint64_t head_size;
    Signer signer;
    Manifest manifest;
    Map members;
    atomic_bool *checked; /* for each frame */
    Progress *progress;   /* if set, is told of each frame the first time it is checked */
} Bundle;

/* Checks the header, the signatures, trust and the file's length, in that order. `*out` lives in
 * `arena`. A file that is no sound bundle fails with ERR_INTEGRITY. */
MUST_USE bool bundle_open(Arena *arena, const char *path, const Trust *trust, Bundle *out,
                          Err *err);
/* Fills `stored` with a frame's checked bytes. */
MUST_USE bool bundle_load_frame(Bundle *bundle, size_t index, char *stored, Err *err);
/* Checks each frame that has not been read yet, on all cores. */
MUST_USE bool bundle_check_rest(Bundle *bundle, Err *err);
