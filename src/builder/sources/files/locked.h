/* Gives a lock the files that no address leads to. */
#pragma once

#include "builder/context.h"
#include "core/model/lock.h"

/* Brings each into the cache. Fails with ERR_INTEGRITY unless the lock has a file of its hash. */
MUST_USE bool locked_files_acquire(const BuilderContext *context, const Request *request,
                                   const Lock *lock, Err *err);
