/* Builds a lock's wheels from source again, where the cache no longer has them. */
#pragma once

#include "builder/context.h"
#include "builder/sources/pypi/wheel_builder.h"
#include "core/model/lock.h"

/* `builder` may be NULL. Fails with ERR_INTEGRITY if a wheel comes out differently. */
MUST_USE bool rebuild_missing(const BuilderContext *context, const WheelBuilder *builder,
                              const Lock *lock, Err *err);
