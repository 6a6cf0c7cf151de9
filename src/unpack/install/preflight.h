/* What must hold before the first byte of an installation is written. */
#pragma once

#include "core/model/manifest.h"
#include "core/os/console.h"
#include "core/os/dir.h"
#include "unpack/install/gpu_check.h"

/* An update needs --replace, and its own base at `prefix`. Fails with ERR_UNFIT, naming both. */
MUST_USE bool preflight_base(const Manifest *manifest, const char *prefix, bool replaces, Err *err);

/* `prefix` is absolute. Fails with ERR_INPUT. */
MUST_USE bool preflight_place(const Manifest *manifest, const char *prefix, OsStageGoal goal,
                              Err *err);
/* Fails with ERR_UNFIT, unless `force` turns that into warnings. `*driver` lives in `arena`. */
MUST_USE bool preflight_machine(Arena *arena, const Manifest *manifest, const char *prefix,
                                bool force, Console *console, DriverState *driver, Err *err);
/* The libraries that the bundle counts on. `python` is the target's own, whose folder may have
 * some, or NULL. Fails with ERR_UNFIT. */
MUST_USE bool preflight_libraries(const Manifest *manifest, const char *python, Err *err);
