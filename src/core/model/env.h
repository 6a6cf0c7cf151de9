/* Environment variables that a user gives a value. */
#pragma once

#include "core/model/json.h"

typedef struct {
    const char *name, *value;
} EnvVariable;

typedef VEC(EnvVariable) EnvVariables;

bool env_name_valid(const char *name);
/* No control character, which no shell's script could hold on one line. */
bool env_value_valid(const char *value);
/* Replaces one of the same name, and keeps the list sorted. */
void env_set(Arena *arena, EnvVariables *variables, EnvVariable variable);
/* Puts `env`, unless there are none. */
void env_to_json(const EnvVariables *variables, json_t *root);
EnvVariables env_from_json(Fields *fields, const json_t *root);
/* The folder of the prefix that a value such as "$PREFIX/share/torch" names, or NULL. */
const char *env_prefix_folder(const char *value);
/* Whether every shell's script can hold such a folder. */
bool env_folder_valid(const char *folder);
bool env_has(const EnvVariables *variables, const char *name);
