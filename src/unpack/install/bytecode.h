/* Has a prefix's own Python write its .pyc files, so that the first import is fast too. */
#pragma once

#include "core/base/err.h"
#include "core/model/manifest.h"

/* One process for each worker. A file that this Python cannot compile is passed over, as by pip. */
MUST_USE bool bytecode_write(const char *prefix, const Manifest *manifest, Err *err);
