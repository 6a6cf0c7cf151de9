/* Private to solver. A package's sets have one extra member, its `count`, which means "left out".
 */
#pragma once

#include "builder/solver/solver.h"

typedef struct {
    SolvePackage *package;
    Set set;
} Term;

/* Terms that cannot all be true: PubGrub's incompatibility. */
typedef struct Clause Clause;
struct Clause {
    VEC(Term) terms;
    const SolveRule *rule; /* where it came from, or else */
    Clause *causes[2];     /* the two that it was derived from */
    bool explained;
};

/* Reports the rules behind `contradiction`. Always false. */
bool solve_explain(Arena *arena, const SolveProvider *provider, Clause *contradiction, Err *err);
