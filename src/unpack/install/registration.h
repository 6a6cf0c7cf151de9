/* Tells Jupyter and conda of a prefix, in the files where they and editors look. */
#pragma once

#include "core/model/manifest.h"
#include "core/os/console.h"

typedef struct {
    const char *prefix;
    const Manifest *manifest;
    const char *name; /* of the kernel, or NULL */
    bool for_machine;
} Registration;

/* `*out` is the kernel's folder. It replaces no other kernel. */
MUST_USE bool register_kernel(Arena *arena, const Registration *registration, const char **out,
                              Err *err);
/* `*out` is the user's list of environments. */
MUST_USE bool register_with_conda(Arena *arena, const char *prefix, const char **out, Err *err);
/* Undoes both, as far as this user can, and gives the paths that it changed. A kernel that was
 * edited stays. */
TextList unregister(Arena *arena, const char *prefix, Console *console);
