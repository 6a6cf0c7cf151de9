/* Builds wheels from source. This is the one place where a package's own code is run. */
#pragma once

#include "builder/context.h"
#include "builder/sources/pypi/wheel_builder.h"

/* It works in a folder of the cache, which goes with `arena`. It builds with conda's Python of the
 * target's series, or with one from PATH; `prefers_own_python` says which to try first. */
const WheelBuilder *wheel_builder_new(Arena *arena, const BuilderContext *context,
                                      const EnvVariables *variables, bool prefers_own_python);
