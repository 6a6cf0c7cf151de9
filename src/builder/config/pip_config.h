/* pip's settings: PIP_* variables, then its configuration files. */
#pragma once

#include "core/base/err.h"
#include "core/base/map.h"

typedef struct {
    Map values, file_by_key;
} PipConfig;

/* Fails with ERR_INPUT, naming the file and line. */
MUST_USE bool pip_config_load(Arena *arena, PipConfig *out, Err *err);
/* `key` is spelt as pip's long option, such as "index-url". NULL if it is not set. */
const char *pip_config_get(const PipConfig *config, const char *key);
/* "PIP_INDEX_URL", or "index-url in /etc/pip.conf". NULL if it is not set. */
const char *pip_config_origin(Arena *arena, const PipConfig *config, const char *key);
TextList pip_config_list(Arena *arena, const PipConfig *config, const char *key);
bool pip_config_is_on(const PipConfig *config, const char *key);
