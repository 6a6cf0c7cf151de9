/* Proxies, certificates, timeouts and retries, as pip and conda are set up to use them. */
#pragma once

#include "builder/config/conda_config.h"
#include "builder/config/pip_config.h"
#include "builder/http/http.h"

/* These fail with ERR_INPUT, naming the setting. */
MUST_USE bool options_from_pip(Arena *arena, const PipConfig *config, HttpOptions *options,
                               Err *err);
MUST_USE bool options_from_conda(Arena *arena, const CondaConfig *config, HttpOptions *options,
                                 Err *err);
