#include "builder/solver/solver.h"

#include "builder/solver/clause.h"
#include "core/base/limits.h"

/* One narrowing of what a package may be. */
typedef struct SolverStep SolverStep;
struct SolverStep {
    SolvePackage *package;
    Set set;
    size_t position, level;
    Clause *cause; /* NULL for a decision */
    const SolverStep *previous;
};

struct SolveState {
    Set anything, expanded;
    const SolverStep *latest;
    VEC(Clause *) clauses, live; /* the second lacks those that are settled */
    bool decided, queued;
};

struct Solver {
    Arena *arena;
    SolveProvider provider;
    VEC(SolvePackage *) packages, queue;
    VEC(SolverStep *) trail;
    size_t level, first_undecided;
    Clause *contradiction;
    /* Going back through many releases leaves clauses that hold at the level gone back to. They are
     * settled, and are not looked at until the solver goes back further. */
    size_t settled_level;
};

Solver *solver_new(Arena *arena, SolveProvider provider) {
    Solver *solver = ARENA_NEW(arena, Solver, 1);
    *solver = (Solver){.arena = arena, .provider = provider};
    return solver;
}

Set solver_set(Solver *solver, const SolvePackage *package) {
    return set_empty(solver->arena, package->count + 1);
}

SolvePackage *solver_add_package(Solver *solver, const char *name, size_t count, void *data) {
    SolvePackage *package = ARENA_NEW(solver->arena, SolvePackage, 1);
    *package = (SolvePackage){.name = name,
                              .count = count,
                              .data = data,
                              .state = ARENA_NEW(solver->arena, SolveState, 1)};
    package->state->expanded = solver_set(solver, package);
    package->state->anything = set_complement(solver->arena, package->state->expanded);
    VEC_PUSH(solver->arena, &solver->packages, package);
    return package;
}

static Set possible(const SolvePackage *package) {
    return package->state->latest ? package->state->latest->set : package->state->anything;
}

size_t solver_chosen(const SolvePackage *package) {
    return package->state->decided ? set_next(possible(package), 0) : SET_NONE;
}

static void enqueue(Solver *solver, SolvePackage *package) {
    if (!package->state->queued)
        VEC_PUSH(solver->arena, &solver->queue, package);
    package->state->queued = true;
}

/* A term that is always true says nothing, and two on one package are one. */
static void add_term(Solver *solver, Clause *clause, Term term) {
    if (set_count(term.set) == term.set.size)
        return;
    for (size_t i = 0; i < clause->terms.len; i++) {
        Term *earlier = &clause->terms.items[i];
        if (earlier->package == term.package) {
            earlier->set = set_intersection(solver->arena, earlier->set, term.set);
            return;
        }
    }
    VEC_PUSH(solver->arena, &clause->terms, term);
}

static void watch(Solver *solver, Clause *clause) {
    for (size_t i = 0; i < clause->terms.len; i++) {
        SolveState *state = clause->terms.items[i].package->state;
        VEC_PUSH(solver->arena, &state->clauses, clause);
        VEC_PUSH(solver->arena, &state->live, clause);
    }
    if (clause->terms.len > 0)
        enqueue(solver, clause->terms.items[0].package);
    else if (!solver->contradiction)
        solver->contradiction = clause;
}

void solver_add_rule(Solver *solver, SolveRule rule) {
    Clause *clause = ARENA_NEW(solver->arena, Clause, 1);
    SolveRule *kept = ARENA_NEW(solver->arena, SolveRule, 1);
    *kept = rule;
    clause->rule = kept;
    if (rule.owner)
        add_term(solver, clause, (Term){rule.owner, rule.owners});
    if (rule.target) {
        Set fine = rule.allowed;
        if (rule.optional)
            fine = set_union(solver->arena, fine,
                             set_of_one(solver->arena, fine.size, rule.target->count));
        add_term(solver, clause, (Term){rule.target, set_complement(solver->arena, fine)});
    }
    watch(solver, clause);
}

static void narrow(Solver *solver, SolvePackage *package, Set set, Clause *cause) {
    SolverStep *step = ARENA_NEW(solver->arena, SolverStep, 1);
    *step = (SolverStep){.package = package,
                         .set = set,
                         .position = solver->trail.len,
                         .level = solver->level,
                         .cause = cause,
                         .previous = package->state->latest};
    package->state->latest = step;
    VEC_PUSH(solver->arena, &solver->trail, step);
    enqueue(solver, package);
}

static void unsettle(Solver *solver, SolveState *state) {
    state->live.len = 0;
    for (size_t i = 0; i < state->clauses.len; i++)
        VEC_PUSH(solver->arena, &state->live, state->clauses.items[i]);
}

static bool cannot_fail(const Clause *clause) {
    for (size_t i = 0; i < clause->terms.len; i++)
        if (set_is_disjoint(possible(clause->terms.items[i].package), clause->terms.items[i].set))
            return true;
    return false;
}

static void settle(SolveState *state) {
    size_t kept = 0;
    for (size_t i = 0; i < state->live.len; i++)
        if (!cannot_fail(state->live.items[i]))
            state->live.items[kept++] = state->live.items[i];
    state->live.len = kept;
}

static void undo_to(Solver *solver, size_t level) {
    for (size_t i = 0; level < solver->settled_level && i < solver->packages.len; i++)
        unsettle(solver, solver->packages.items[i]->state);
    solver->settled_level = level;
    while (solver->trail.len > 0 && solver->trail.items[solver->trail.len - 1]->level > level) {
        const SolverStep *step = solver->trail.items[--solver->trail.len];
        step->package->state->latest = step->previous;
        if (!step->cause)
            step->package->state->decided = false;
    }
    solver->level = level;
    solver->first_undecided = 0;
}

/* The earliest step after which the term, which is true now, was true. */
static const SolverStep *satisfier(const Term *term) {
    const SolverStep *step = term->package->state->latest;
    while (step->previous && set_is_subset(step->previous->set, term->set))
        step = step->previous;
    return step;
}

static Clause *derive(Solver *solver, Clause *conflict, const SolverStep *step) {
    Clause *derived = ARENA_NEW(solver->arena, Clause, 1);
    Set either = solver_set(solver, step->package);
    derived->causes[0] = conflict;
    derived->causes[1] = step->cause;
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < derived->causes[side]->terms.len; i++) {
            Term term = derived->causes[side]->terms.items[i];
            if (term.package == step->package)
                either = set_union(solver->arena, either, term.set);
            else
                add_term(solver, derived, term);
        }
    }
    add_term(solver, derived, (Term){step->package, either});
    return derived;
}

/* Traces a clause whose terms are all true back to one that blames a single decision, learns
 * that, and goes back to where it would have prevented the mistake. */
static void learn(Solver *solver, Clause *conflict) {
    Clause *clause = conflict;
    while (clause->terms.len > 0) {
        const SolverStep *last = satisfier(&clause->terms.items[0]);
        size_t earlier_level = 0;
        for (size_t i = 1; i < clause->terms.len; i++) {
            const SolverStep *step = satisfier(&clause->terms.items[i]);
            earlier_level = MAX(earlier_level, MIN(step->level, last->level));
            last = step->position > last->position ? step : last;
        }
        if (earlier_level < last->level) {
            undo_to(solver, earlier_level);
            enqueue(solver, last->package);
            break;
        }
        clause = derive(solver, clause, last);
    }
    if (clause != conflict)
        watch(solver, clause);
}

/* If all terms but one are true, that one must be false. Returns false if all are true. */
static bool apply(Solver *solver, Clause *clause) {
    const Term *open = NULL;
    for (size_t i = 0; i < clause->terms.len; i++) {
        const Term *term = &clause->terms.items[i];
        Set now = possible(term->package);
        if (set_is_subset(now, term->set))
            continue;
        if (open || set_is_disjoint(now, term->set))
            return true;
        open = term;
    }
    if (open) {
        Set rest = set_complement(solver->arena, open->set);
        narrow(solver, open->package,
               set_intersection(solver->arena, possible(open->package), rest), clause);
    }
    return open != NULL;
}

static void propagate(Solver *solver) {
    while (solver->queue.len > 0 && !solver->contradiction) {
        SolvePackage *package = solver->queue.items[--solver->queue.len];
        package->state->queued = false;
        if (solver->level == solver->settled_level)
            settle(package->state);
        for (size_t i = package->state->live.len; i > 0; i--) {
            Clause *clause = package->state->live.items[i - 1];
            if (!apply(solver, clause)) {
                enqueue(solver, package); /* its other clauses are still unseen */
                learn(solver, clause);
                break;
            }
        }
    }
}

/* One with a single candidate left goes first: it costs no choice, and narrows the others. */
static SolvePackage *next_needed(Solver *solver) {
    while (solver->first_undecided < solver->packages.len &&
           solver->packages.items[solver->first_undecided]->state->decided)
        solver->first_undecided++;
    SolvePackage *first = NULL;
    for (size_t i = solver->first_undecided; i < solver->packages.len; i++) {
        SolvePackage *package = solver->packages.items[i];
        if (package->state->decided || set_has(possible(package), package->count))
            continue;
        if (set_count(possible(package)) == 1)
            return package;
        first = first ? first : package;
    }
    return first;
}

static bool decide(Solver *solver, SolvePackage *package, Err *err) {
    const SolveProvider *provider = &solver->provider;
    size_t candidate = 0;
    if (!provider->choose(provider->self, package, possible(package), &candidate, err))
        return false;
    /* Its rules may exclude it, so they are propagated before it is chosen again. */
    if (!set_has(package->state->expanded, candidate)) {
        set_add(package->state->expanded, candidate);
        return provider->expand(provider->self, package, candidate, err);
    }
    if (++solver->level > LIMIT_PACKAGES)
        return err_set(err, ERR_INPUT, "this needs more packages than the limit of 20,000");
    package->state->decided = true;
    narrow(solver, package, set_of_one(solver->arena, package->count + 1, candidate), NULL);
    return true;
}

bool solver_run(Solver *solver, Err *err) {
    for (;;) {
        propagate(solver);
        if (solver->contradiction)
            return solve_explain(solver->arena, &solver->provider, solver->contradiction, err);
        SolvePackage *package = next_needed(solver);
        if (!package)
            return true;
        if ((solver->provider.keep_going && !solver->provider.keep_going(err)) ||
            !decide(solver, package, err))
            return false;
    }
}
