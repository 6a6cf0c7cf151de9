/* conda's and mamba's settings: CONDA_* variables, then the .condarc files. */
#pragma once

#include "builder/config/config_tree.h"

typedef struct {
    Arena *arena;
    VEC(const ConfigNode *) files; /* strongest first */
} CondaConfig;

/* Fails with ERR_INPUT, naming the file and line. */
MUST_USE bool conda_config_load(Arena *arena, CondaConfig *out, Err *err);
/* Replaces $NAME and ${NAME} where that variable is set. The results below have been through it. */
const char *conda_expand_variables(Arena *arena, const char *text);
/* NULL if it is not set. */
const char *conda_config_get(const CondaConfig *config, const char *key);
/* The entry `name` of a setting that is a map, as a list. */
TextList conda_config_entry(const CondaConfig *config, const char *key, const char *name);
/* A variable's comma-separated items if it is set, or else those of all the files. */
TextList conda_config_list(Arena *arena, const CondaConfig *config, const char *key);
