/* A PubGrub solver over finite lists of candidates. It knows no version scheme: a provider lists
 * each package's candidates, and gives the rules of a candidate only when that is about to be
 * chosen. Packages are decided in the order they were added. */
#pragma once

#include "builder/solver/set.h"
#include "core/base/err.h"
#include "core/base/str.h"

typedef struct Solver Solver;
typedef struct SolveState SolveState;

typedef struct {
    const char *name;
    size_t count; /* of candidates */
    void *data;   /* the provider's */
    SolveState *state;
} SolvePackage;

/* "If one of `owners` is chosen, `target` must be one of `allowed`." */
typedef struct {
    SolvePackage *owner; /* NULL for a rule that always holds */
    Set owners;
    SolvePackage *target; /* NULL if the owners cannot be chosen at all */
    Set allowed;
    bool optional;    /* `target` may also be left out */
    const char *text; /* for explanations: follows the owner's name, or stands alone */
} SolveRule;

typedef struct {
    void *self;
    /* Adds every rule that `candidate` owns. Called once for a candidate. */
    bool (*expand)(void *self, SolvePackage *package, size_t candidate, Err *err);
    /* Picks the best of `allowed`, which is not empty. */
    bool (*choose)(void *self, const SolvePackage *package, Set allowed, size_t *out, Err *err);
    const char *(*version)(const SolvePackage *package, size_t candidate);
    /* Asked between steps, so that a long search can be stopped. May be NULL. */
    bool (*keep_going)(Err *err);
} SolveProvider;

Solver *solver_new(Arena *arena, SolveProvider provider);
SolvePackage *solver_add_package(Solver *solver, const char *name, size_t count, void *data);
/* An empty set of the package's candidates. */
Set solver_set(Solver *solver, const SolvePackage *package);
void solver_add_rule(Solver *solver, SolveRule rule);

/* With no solution, fails with ERR_UNFIT and lists the rules that cannot all hold. */
MUST_USE bool solver_run(Solver *solver, Err *err);
/* After a run: the candidate chosen, or SET_NONE if the package is not needed. */
size_t solver_chosen(const SolvePackage *package);
