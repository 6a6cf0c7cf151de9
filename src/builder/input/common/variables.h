/* Private to input: the variables that an input gives the environment, or its source builds. */
#pragma once

#include "builder/input/common/reading.h"

/* `into` is the request's `env` or `build_env`. A credential is left out of the former, with a
 * warning. Fails with ERR_INPUT. */
MUST_USE bool variable_add(const Reading *reading, EnvVariables *into, EnvVariable variable,
                           Err *err);
/* "NAME=VALUE". */
MUST_USE bool variable_add_text(const Reading *reading, EnvVariables *into, const char *text,
                                Err *err);
/* A map, or a list of those. Moves `reading` to the line at fault. */
MUST_USE bool variables_add(Reading *reading, EnvVariables *into, const ConfigNode *node, Err *err);
