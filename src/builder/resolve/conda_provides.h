/* Which Python projects conda's packages hold. A package's name says little about that, so its
 * files are looked at. */
#pragma once

#include "builder/sources/pypi/resolve.h"

/* `seen` remembers each package from one call to the next; it starts as zero. */
MUST_USE bool provided_find(Arena *arena, const Network *network, const Pins *pins, Map *seen,
                            ProvidedList *out, Err *err);
