/* The frameworks that the catalog knows. */
#pragma once

#include "core/base/str.h"

typedef enum {
    FRAMEWORK_NONE,
    FRAMEWORK_TENSORFLOW,
    FRAMEWORK_TENSORFLOW_GPU,
    FRAMEWORK_TENSORFLOW_CPU,
    FRAMEWORK_PYTORCH,
    FRAMEWORK_JAX,
    FRAMEWORK_COUNT,
} Framework;

/* Its name on the Python index. */
const char *framework_project(Framework framework);
/* None, unless it is one of the three that install the tensorflow module. */
Framework tensorflow_of_project(const char *project);

/* A limit that the catalog puts on a package, should anything need it. */
typedef struct {
    const char *requirement; /* in pip's syntax; it binds conda too, if conda can read it */
    const char *reason;
} VersionCap;

typedef VEC(VersionCap) VersionCaps;
