/* Whether a file is one of NVIDIA's originals. */
#pragma once

#include "core/filetype/diagnose.h"

/* `*out` is the file with that hash, or NULL. If there is none, but one has the name, fails with
 * ERR_INTEGRITY and says what is wrong. */
MUST_USE bool vet_file(const Originals *originals, const char *name, Source file, Digest sha256,
                       const Original **out, Err *err);
