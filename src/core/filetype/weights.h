/* What people get in place of a model's weights. */
#pragma once

#include "core/base/source.h"

bool is_named_as_weights(const char *path);
/* Fails with ERR_INTEGRITY if a file of such a name is a page, a server's message, a pointer of Git
 * LFS, or cut short. Any other name passes. */
MUST_USE bool weights_check(const char *path, Source content, Err *err);
