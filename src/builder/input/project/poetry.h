/* Private to project: what the readers of Poetry's files share. */
#pragma once

#include "builder/input/pip/locked.h"
#include "builder/input/project/pyproject.h"
#include "builder/input/project/tools.h"

#define POETRY_LOCK_COMMAND "poetry lock"

/* One entry of a table of dependencies, in a pyproject.toml or in a lock. */
typedef struct {
    LockedProject place; /* its name, and any address */
    TextList versions;   /* specifiers as pip writes them, of which any one will do */
    TextList extras;
    const char *marker, *source; /* each may be NULL */
    bool is_optional, allows_prereleases;
} PoetryDependency;

typedef VEC(PoetryDependency) PoetryDependencies;

/* poetry_dependency.c */

/* Turns "^1.2 || ~2.0" into specifiers. False if it is malformed. */
bool poetry_versions(Arena *arena, const char *constraint, TextList *out);
/* The one specifier that says the same, or NULL if pip has no way to. */
const char *poetry_versions_as_one(Arena *arena, const TextList *versions);
/* The marker for a constraint on Python, which may be NULL. */
MUST_USE bool poetry_python_marker(const Reading *reading, const ConfigNode *node, const char **out,
                                   Err *err);
/* Adds all but "python". `table` may be NULL. */
MUST_USE bool poetry_dependencies_read(const Reading *reading, const ConfigNode *table,
                                       PoetryDependencies *out, Err *err);

/* poetry_lock.c */

/* `roots` are the project's selected dependencies; NULL if the lock is read without its project. */
MUST_USE bool poetry_lock_add(const Document *lock, const PoetryDependencies *roots,
                              const TextList *extras, const TextList *groups, Err *err);

/* poetry_hash.c */

/* Whether the lock's content-hash is that of the project, for any release of Poetry. */
bool poetry_hash_fits(const Document *project, const char *hash);
