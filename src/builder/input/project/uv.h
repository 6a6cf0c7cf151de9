/* Private to project: what the readers of uv's files share. */
#pragma once

#include "builder/input/pip/locked.h"
#include "builder/input/project/pyproject.h"
#include "builder/input/project/tools.h"

#define UV_LOCK_COMMAND "uv lock"

/* A project that is in no workspace is the root and the only member of its own. */
typedef struct {
    const Document *root;
    VEC(const Document *) members; /* each has a name */
} UvWorkspace;

/* uv_workspace.c */

MUST_USE bool uv_workspace_find(const Document *project, UvWorkspace *out, Err *err);
const Document *uv_workspace_member(const UvWorkspace *workspace, const char *name);

/* uv_settings.c */

/* Follows the variables, uv.toml or [tool.uv], and the user's and the system's uv.toml. A lock has
 * all but the addresses in it already. */
MUST_USE bool uv_settings_apply(const UvWorkspace *workspace, bool has_lock, Err *err);
/* The address of the index that a [[tool.uv.index]] of `project` gives that name, or NULL. */
const char *uv_index_named(const Document *project, const char *name);

/* uv_sources.c */

typedef struct {
    LockedProject place;
    const Reading *reading;
    const char *marker, *extra, *group; /* each may be NULL */
    bool is_virtual;
} UvSource;

typedef VEC(UvSource) UvSources;

/* Those that `project` or its workspace give for the name. */
MUST_USE bool uv_sources_of(const UvWorkspace *workspace, const Document *project, const char *name,
                            UvSources *out, Err *err);
/* Adds those of the names in `declared`, or of all names if the project's are dynamic. */
MUST_USE bool uv_sources_add(const UvWorkspace *workspace, const Document *project,
                             const Declarations *declared, const TextList *extras,
                             const TextList *groups, Err *err);

/* uv_lock.c */

typedef struct {
    TextList roots; /* the projects to install */
    TextList extras, groups;
    TextList default_groups; /* like `groups`, but a root may lack them */
    bool takes_roots;        /* their own wheels */
} UvSelection;

MUST_USE bool uv_lock_add(const Document *lock, const UvSelection *selection, Err *err);
/* Where a `source` table, or a row of a package's metadata, leads. */
MUST_USE bool uv_lock_read_place(const Reading *lock, const ConfigNode *table, LockedProject *out,
                                 Err *err);
/* The folder of a package that is a local project, or NULL. */
const char *uv_lock_folder_of(const Reading *lock, const ConfigNode *package);
/* Fails if two of the wanted parts are in one list of `conflicts`. `self` may be NULL. */
MUST_USE bool uv_check_conflicts(const Reading *reading, const ConfigNode *conflicts,
                                 const char *self, const TextList *extras, const TextList *groups,
                                 Err *err);

/* uv_fit.c */

/* Fails unless the lock was made from the workspace as it is now. */
MUST_USE bool uv_lock_check_fits(const Document *lock, const UvWorkspace *workspace, Err *err);
