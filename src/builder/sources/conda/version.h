/* conda's version order (CEP 33). It is not PEP 440's: here 1.1.1l comes before 1.1.1. */
#pragma once

#include "core/base/str.h"

bool conda_version_valid(Str version);
int conda_version_compare(Str a, Str b);
/* Whether "prefix.*" matches: 10.1 covers 10.1.243, and not 10.10. */
bool conda_version_starts(Str version, Str prefix);
