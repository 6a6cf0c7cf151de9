/* What the fuzz targets share. Each target defines fuzz_one, and gives every input to each of its
 * parsers. */
#pragma once

#include "core/base/err.h"
#include "core/base/str.h"

/* `bytes` has no terminator. `arena` is freed afterwards. */
void fuzz_one(Arena *arena, Str bytes);

/* A terminated copy, as the programs read a file. */
Str fuzz_text(Arena *arena, Str bytes);
/* Writes a file in the working folder, and gives its name. */
const char *fuzz_file(const char *name, Str bytes);
/* Gives `succeeded`. A failure must have an exit code and a cause. */
bool fuzz_explained(bool succeeded, Err *err);

void fuzz_require(bool holds, const char *rule);
#define REQUIRE(rule) fuzz_require(rule, #rule)
