/* The solver against brute force, on small seeded problems. */
#include "check.h"

#include "builder/solver/solver.h"

enum { PROBLEMS = 3000, PACKAGES = 6, VERSIONS = 3, ABSENT = VERSIONS };

typedef struct {
    bool present, optional;
    unsigned allowed; /* a bit for each version */
} Need;

typedef struct {
    Need roots[PACKAGES];
    Need needs[PACKAGES][VERSIONS][PACKAGES];
    SolvePackage *packages[PACKAGES];
    Solver *solver;
    Arena *arena;
} Problem;

static unsigned next_random(uint64_t *state, unsigned bound) {
    *state = *state * UINT64_C(6364136223846793005) + 1442695040888963407U;
    return (unsigned)(*state >> 33) % bound;
}

static Need random_need(uint64_t *state, unsigned one_in) {
    Need need = {.present = next_random(state, one_in) == 0};
    need.optional = next_random(state, 4) == 0;
    need.allowed = next_random(state, 1U << VERSIONS);
    need.allowed |= 1U << next_random(state, VERSIONS + 1) & ((1U << VERSIONS) - 1);
    return need;
}

static bool all_met(const Need *needs, const size_t *chosen) {
    for (size_t i = 0; i < PACKAGES; i++)
        if (needs[i].present &&
            !(chosen[i] == ABSENT ? needs[i].optional : needs[i].allowed >> chosen[i] & 1))
            return false;
    return true;
}

static bool is_solution(const Problem *problem, const size_t *chosen) {
    for (size_t i = 0; i < PACKAGES; i++)
        if (chosen[i] != ABSENT && !all_met(problem->needs[i][chosen[i]], chosen))
            return false;
    return all_met(problem->roots, chosen);
}

static bool has_solution(const Problem *problem) {
    size_t chosen[PACKAGES] = {0};
    for (size_t digit = 0; digit < PACKAGES;) {
        if (is_solution(problem, chosen))
            return true;
        for (digit = 0; digit < PACKAGES && ++chosen[digit] > ABSENT; digit++)
            chosen[digit] = 0;
    }
    return false;
}

static void add_rules(Problem *problem, const Need *needs, SolveRule rule) {
    for (size_t i = 0; i < PACKAGES; i++) {
        rule.target = problem->packages[i];
        rule.allowed = solver_set(problem->solver, rule.target);
        for (size_t version = 0; version < VERSIONS; version++)
            if (needs[i].allowed >> version & 1)
                set_add(rule.allowed, version);
        rule.optional = needs[i].optional;
        rule.text =
            str_format(problem->arena, "needs %s in %u", rule.target->name, needs[i].allowed);
        if (needs[i].present)
            solver_add_rule(problem->solver, rule);
    }
}

static bool expand(void *self, SolvePackage *package, size_t candidate, Err *err) {
    Problem *problem = self;
    (void)err;
    add_rules(problem, problem->needs[package->name[0] - 'a'][candidate],
              (SolveRule){.owner = package,
                          .owners = set_of_one(problem->arena, VERSIONS + 1, candidate)});
    return true;
}

static bool choose(void *self, const SolvePackage *package, Set allowed, size_t *out, Err *err) {
    (void)self, (void)package, (void)err;
    *out = set_next(allowed, 0);
    return true;
}

static const char *version_of(const SolvePackage *package, size_t candidate) {
    (void)package;
    return (const char *[]){"3", "2", "1"}[candidate];
}

static bool solve(Arena *arena, Problem *problem, size_t *chosen, Err *err) {
    problem->arena = arena;
    problem->solver = solver_new(arena, (SolveProvider){problem, expand, choose, version_of, NULL});
    for (int i = 0; i < PACKAGES; i++)
        problem->packages[i] =
            solver_add_package(problem->solver, str_format(arena, "%c", 'a' + i), VERSIONS, NULL);
    add_rules(problem, problem->roots, (SolveRule){0});
    bool solved = solver_run(problem->solver, err);
    for (size_t i = 0; i < PACKAGES; i++)
        chosen[i] = MIN(solver_chosen(problem->packages[i]), ABSENT);
    return solved;
}

TEST(agrees_with_brute_force) {
    size_t solved_count = 0;
    for (uint64_t seed = 0; seed < PROBLEMS; seed++) {
        AUTO(arena_free) Arena scratch = {0};
        Problem problem = {0};
        uint64_t state = seed;
        size_t chosen[PACKAGES];
        for (size_t i = 0; i < PACKAGES; i++) {
            problem.roots[i] = random_need(&state, 3);
            for (size_t k = 0; k < (size_t)VERSIONS * PACKAGES; k++)
                problem.needs[i][k / PACKAGES][k % PACKAGES] = random_need(&state, 3);
        }
        bool solved = solve(&scratch, &problem, chosen, err);
        CHECK(solved == has_solution(&problem) && (!solved || is_solution(&problem, chosen)),
              "seed %zu", (size_t)seed);
        solved_count += solved;
    }
    assert_in_range(solved_count, PROBLEMS / 5,
                    PROBLEMS * 4 / 5); /* both outcomes are well covered */
}

TEST(takes_the_best_and_nothing_unneeded) {
    Problem problem = {.roots = {{true, false, 7}, {true, false, 4}}};
    size_t chosen[PACKAGES];
    problem.needs[0][0][1] = (Need){true, false, 1};
    problem.needs[0][0][2] = (Need){true, false, 7};
    assert_true(solve(arena, &problem, chosen, err));
    assert_int_equal(chosen[0], 1);
    assert_int_equal(chosen[2], ABSENT);
}

TEST(explains_with_only_the_rules_at_fault) {
    Problem problem = {.roots = {{true, false, 3}, {true, false, 4}, {true, false, 7}}};
    size_t chosen[PACKAGES];
    problem.needs[0][0][1] = problem.needs[0][1][1] = (Need){true, false, 1};
    assert_false(solve(arena, &problem, chosen, err));
    assert_int_equal(err->kind, ERR_UNFIT);
    CHECK(str_has(str_from(err->text), "\n  needs a in 3\n    a 3, 2 needs b in 1") &&
              str_has(str_from(err->text), "\n  needs b in 4") &&
              !str_has(str_from(err->text), "needs c"),
          "%s", err->text);
}

RUN_TESTS(USE(agrees_with_brute_force), USE(takes_the_best_and_nothing_unneeded),
          USE(explains_with_only_the_rules_at_fault))
