/* PyTorch and JAX among a request's requirements. They stay requirements as written, so that the
 * resolver may choose among their releases, and become the stack's framework as well. */
#pragma once

#include "builder/model/request.h"
#include "builder/sources/pypi/requirement.h"
#include "core/catalog/catalog.h"

typedef VEC(Requirement) Requirements;

/* What resolving has shown of the framework. */
typedef struct {
    Framework framework; /* none before that */
    const char *version; /* NULL if it is to be chosen afresh */
    const char *label;   /* its local version or CUDA extra, or NULL */
} FoundFramework;

typedef struct {
    Requirements wanted, limits; /* those that apply to the target */
    const Request *request;
    FoundFramework found;
    const char *torch_index; /* the one that a project names for it, or NULL */
} FrameworkClues;

/* Whether a requirement names PyTorch, or one of its companions, or JAX. */
bool wheel_framework_is_wanted(const FrameworkClues *clues, Framework framework);
/* Fills in the stack if one of them is wanted. Fails with ERR_UNFIT if PyTorch and its companions
 * are pinned to releases that do not go together. */
MUST_USE bool wheel_framework_lift(Arena *arena, const Catalog *catalog,
                                   const FrameworkClues *clues, StackSpec *stack, Err *err);
/* Marks the stack as withdrawn if the requirement names such a project. */
void wheel_framework_check_withdrawn(Arena *arena, const Catalog *catalog,
                                     const Requirement *requirement, const char *origin,
                                     StackSpec *stack);
/* Whether any release of the series, with the local version `label` if that is not NULL, will do.
 */
bool series_is_admitted(Arena *arena, const Specifier *specifier, const char *series,
                        const char *label);
/* The series that a specifier pins, or that its first bound admits; NULL if there is none. */
const char *series_named(Arena *arena, const Specifier *specifier);
/* The one release that a specifier pins, with three parts or more, or NULL. */
const char *release_pinned(Arena *arena, const Specifier *specifier);
