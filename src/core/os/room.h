/* Whether a disk has room for what is about to be written. */
#pragma once

#include "core/base/err.h"

#include <stdint.h>

/* Fails with ERR_OTHER and no hint. `what` is the thing that needs the room. */
MUST_USE bool room_check(const char *folder, uint64_t bytes, const char *what, Err *err);
/* For absolute paths. */
bool room_is_shared(const char *folder, const char *other);
