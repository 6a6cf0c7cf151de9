/* Whether a file is one of NVIDIA's originals. */
#pragma once

#include "core/filetype/diagnose.h"

/* `*out` is the file with that hash, or NULL. If there is none, but one has the name, fails with
 * ERR_INTEGRITY and says what is wrong. */
MUST_USE bool known_hash_check(const NvidiaFiles *nvidia_files, const char *name, Source file,
                               Digest sha256, const NvidiaFile **out, Err *err);
