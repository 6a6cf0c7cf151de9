/* The sizes past which input is refused. docs/architecture.md lists them for users. */
#pragma once

#include "core/base/base.h"

#define LIMIT_RECIPE_BYTES (16 * MIB)
#define LIMIT_NESTING 64
#define LIMIT_REPODATA_BYTES (2 * GIB)
#define LIMIT_PACKAGES 20000
#define LIMIT_FILES 5000000
#define LIMIT_BUNDLE_BYTES (4096 * GIB)
#define LIMIT_MANIFEST_BYTES (64 * MIB)
#define LIMIT_PATH_BYTES 4096
/* One index page, lock, package metadata file or plan line. */
#define LIMIT_DOCUMENT_BYTES (64 * MIB)
#define LIMIT_WINDOW_BYTES (128 * MIB)
