/* Private to project: a reader for each tool. */
#pragma once

#include "builder/input/project/project.h"

/* At least one of the two is set. */
typedef struct {
    const Document *manifest, *lock;
    bool takes_project; /* its own wheel */
} ProjectFiles;

MUST_USE bool uv_read(const ProjectFiles *files, Err *err);
MUST_USE bool poetry_read(const ProjectFiles *files, Err *err);
MUST_USE bool pixi_read(const ProjectFiles *files, Err *err);
MUST_USE bool pipenv_read(const ProjectFiles *files, Err *err);
MUST_USE bool conda_lock_read(const ProjectFiles *files, Err *err);

/* For a project that another one needs, with those extras. */
MUST_USE bool uv_add_own_sources(const Document *project, const TextList *extras, Err *err);
MUST_USE bool poetry_add_own_sources(const Document *project, Err *err);
/* The folder that has the uv.lock of the project's workspace, which may be its own. */
MUST_USE bool uv_find_root_folder(const Document *project, const char **out, Err *err);

/* These are always false. `command` makes the lock again, and `newest` is the last known format. */
PRINTF_LIKE(4, 5)
bool fail_stale_lock(const Document *lock, const char *command, Err *err, const char *format, ...);
bool fail_lock_format(const Document *lock, const ConfigNode *version, const char *known,
                      const char *command, Err *err);
/* For a setting that changes which packages are taken, in a way that we cannot follow. */
bool fail_setting(const Reading *reading, const ConfigNode *node, const char *name,
                  const char *command, Err *err);
