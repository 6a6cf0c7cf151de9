/* conda's explicit lists, which name each package's file and need no repodata. */
#pragma once

#include "builder/context.h"
#include "core/model/lock.h"

/* Whether every address is for `platform` or for noarch. */
bool explicit_is_for(const RequestedPackages *requirements, const char *platform);
/* Downloads the files and checks their hashes. The pins keep the list's order. */
MUST_USE bool explicit_lock_entries(Arena *arena, const BuilderContext *context,
                                    const RequestedPackages *requirements, LockedPackages *out,
                                    Err *err);
/* For a list that was solved again: checks the pins that are files of it. Fails with ERR_INTEGRITY.
 */
MUST_USE bool explicit_check_hashes(const RequestedPackages *requirements,
                                    const LockedPackages *packages, Err *err);
