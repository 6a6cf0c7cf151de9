/* Private to project: the standard tables of a pyproject.toml (PEP 621 and PEP 735). */
#pragma once

#include "builder/input/common/reading.h"
#include "builder/sources/pypi/requirement.h"

/* One requirement, as a project declares it. */
typedef struct {
    Requirement requirement; /* whose marker is the whole condition */
    const char *extra;       /* the one that it belongs to, or NULL */
    const ConfigNode *node;
} Declared;

typedef VEC(Declared) Declarations;

/* Normalised; NULL if it has none. */
const char *pyproject_name(const Document *project);
/* Whether only building the project tells that field. */
bool pyproject_is_dynamic(const Document *project, const char *field);
TextList pyproject_extra_names(const Document *project);
TextList pyproject_group_names(const Document *project);

/* Adds those of a list of texts, which may be NULL. */
MUST_USE bool declarations_read(const Document *project, const ConfigNode *list, const char *extra,
                                Declarations *out, Err *err);
/* Its dependencies, and those of all its extras. */
MUST_USE bool pyproject_read_all(const Document *project, Declarations *out, Err *err);
/* Adds a group's, with those of the groups that it includes. */
MUST_USE bool pyproject_read_group(const Document *project, const char *group, Declarations *out,
                                   Err *err);
/* Adds those of `list` that the extras select. One that names the project `self` itself stands for
 * the extras that it names, which are looked up in `all`. */
MUST_USE bool declarations_select(const Reading *reading, const char *self, const Declarations *all,
                                  const Declarations *list, const TextList *extras,
                                  Declarations *out, Err *err);
/* What the project needs with those extras and groups, which it must have. */
MUST_USE bool pyproject_select(const Document *project, const TextList *extras,
                               const TextList *groups, Declarations *out, Err *err);

/* Adds them to `into`, which is a list of the request. */
MUST_USE bool declarations_add(const Document *project, const Declarations *list,
                               RequestedPackages *into, Err *err);
MUST_USE bool pyproject_add_python(const Document *project, Err *err);
/* The project's own wheel. With NULL for `extras`, what it needs is listed already. */
MUST_USE bool pyproject_add_wheel(const Document *project, const TextList *extras, Err *err);
