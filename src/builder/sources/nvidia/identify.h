/* Tells from its contents what a file is that the catalog has no hash for. */
#pragma once

#include "builder/sources/files/acquire.h"

/* Gives the file its role, if it is a toolkit, cuDNN or a driver. Fails with ERR_INPUT if it is
 * free, and meant as one of those, but has no known layout. */
MUST_USE bool identify(Arena *arena, const BuilderContext *context, InputFile *input, Err *err);
