/* Private to project: what the readers of pixi's files share. */
#pragma once

#include "builder/input/project/tools.h"

#define PIXI_LOCK_COMMAND "pixi lock"

/* pixi_manifest.c */

/* Adds what the environment of that name asks for, and unless it `is_locked`, how to solve it. */
MUST_USE bool pixi_manifest_add(const Document *manifest, const char *environment, bool is_locked,
                                Err *err);
MUST_USE bool pixi_activation_add(const Document *manifest, const char *environment, Err *err);

/* pixi_dependency.c: one table of a feature, each of which may be NULL. */
MUST_USE bool pixi_conda_add(const Reading *reading, const ConfigNode *table,
                             RequestedPackages *into, Err *err);
MUST_USE bool pixi_pip_add(const Reading *reading, const ConfigNode *table, RequestedPackages *into,
                           Err *err);
