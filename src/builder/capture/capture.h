/* Reads a venv or a conda environment from its files, running nothing in it. */
#pragma once

#include "core/base/err.h"
#include "core/base/map.h"
#include "core/model/env.h"

typedef struct {
    const char *python; /* its version, or NULL */
    bool is_windows;
    TextList channels, conda, pip; /* as a recipe lists them */
    EnvVariables env;
    TextList lost;         /* what a recipe cannot bring back, and why */
    TextList doubts;       /* what it brings back only with some help */
    TextList condas_needs; /* what conda's packages depend on */
    TextList replaced;     /* conda's packages that pip has removed */
    Map condas_files;      /* those of their scripts for activation, and .pth files by name */
} Capture;

/* `folder` is absolute. Fails with ERR_INPUT unless it is an environment. */
MUST_USE bool capture_read(Arena *arena, const char *folder, Capture *out, Err *err);
/* The recipe's text. */
const char *capture_recipe(Arena *arena, const Capture *capture, const char *name);
/* The environment that `argument` means: a folder, the Python in one, or a conda environment's
 * name. */
const char *capture_find(Arena *arena, const char *argument);
