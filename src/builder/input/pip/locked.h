/* Private to input: a Python project as another tool's lock, or a project's sources, describe it.
 * All fail with ERR_INPUT, and leave it to the caller to name the place. */
#pragma once

#include "builder/input/common/reading.h"

typedef struct {
    const char *name, *version; /* the version may be NULL */
    TextList hashes, links;
    const char *address; /* of one file, a folder or a repository, in place of links */
    const char *index;
    const ConfigNode *node; /* for its line */
} LockedProject;

/* `hash` is "ALGORITHM:HEX", or NULL for none. */
MUST_USE bool locked_add_hash(Arena *arena, LockedProject *project, const char *hash, Err *err);
/* One of its files, at a URL or at a path that need not be there. */
MUST_USE bool locked_add_file(const Reading *reading, LockedProject *project, const char *place,
                              const char *hash, Err *err);
/* `place` is a URL or a path. `subdirectory` and `revision` may be NULL. */
MUST_USE bool locked_set_address(const Reading *reading, LockedProject *project, const char *place,
                                 const char *subdirectory, Err *err);
MUST_USE bool locked_set_git(const Reading *reading, LockedProject *project, const char *place,
                             const char *revision, const char *subdirectory, Err *err);
/* uv's and pixi's "URL?subdirectory=a&tag=v1#COMMIT". */
MUST_USE bool locked_set_uv_git(const Reading *reading, LockedProject *project, const char *text,
                                Err *err);
/* From a table with `git` and `rev`, `tag`, `branch` or `ref`, or with `path`, `url` or `file`. */
MUST_USE bool locked_set_from_table(const Reading *reading, LockedProject *project,
                                    const ConfigNode *table, Err *err);

/* Asks for exactly that, without its dependencies. `marker` may be NULL. */
MUST_USE bool locked_add(const Reading *reading, const LockedProject *project, const char *marker,
                         Err *err);
/* Only says where it comes from, if it has an address or an index. */
MUST_USE bool locked_add_source(const Reading *reading, const LockedProject *project,
                                const char *marker, Err *err);
/* `address` with the login that the variables PREFIX_NAME_USERNAME and _PASSWORD give, if any. */
const char *index_with_login(const Reading *reading, const char *address, const char *prefix,
                             const char *name);
