/* The solver against brute force, on seeded indexes that are presented as the real providers
 * present theirs: packages appear when first named, one rule serves all versions that share it,
 * some versions cannot be used at all, and a package's candidates span several words of a set. */
#include "check.h"

#include "builder/solver/solver.h"

enum { INDEXES = 2000, PACKAGES = 7, VERSIONS_MAX = 4, RULES_MAX = 40, WIDTH_MAX = 45 };
enum { NOBODY = PACKAGES, ABSENT = VERSIONS_MAX };

/* Sets of versions have a bit for each. */
typedef struct {
    size_t owner, target;
    unsigned owners, allowed;
    bool optional, added;
} Rule;

typedef struct {
    size_t versions[PACKAGES], width; /* each version is `width` candidates, like conda's builds */
    Rule rules[RULES_MAX];
    size_t rule_count;
    uint64_t random;
    Solver *solver;
    SolvePackage *packages[PACKAGES];
} Index;

static unsigned draw(Index *index, size_t bound) {
    index->random = index->random * UINT64_C(6364136223846793005) + 1442695040888963407U;
    return (unsigned)((index->random >> 33) % bound);
}

static Rule draw_rule(Index *index, bool is_root) {
    Rule rule = {.owner = is_root ? NOBODY : draw(index, PACKAGES)};
    rule.target = !is_root && draw(index, 15) == 0 ? NOBODY : draw(index, PACKAGES);
    rule.owners = 1U << draw(index, VERSIONS_MAX);
    rule.owners |= draw(index, 2) ? draw(index, 1U << VERSIONS_MAX) : 0;
    rule.allowed = draw(index, 1U << VERSIONS_MAX);
    rule.allowed |= is_root ? 1U | draw(index, 1U << VERSIONS_MAX) : 1U << draw(index, 3);
    rule.optional = draw(index, 5) == 0;
    return rule;
}

static Index draw_index(uint64_t seed) {
    Index index = {.random = seed};
    index.width = draw(&index, 2) ? 1 : 1 + draw(&index, WIDTH_MAX);
    for (size_t i = 0; i < PACKAGES; i++)
        index.versions[i] = draw(&index, 30) ? VERSIONS_MAX - draw(&index, 3) : draw(&index, 2);
    size_t roots = 1 + draw(&index, 3);
    index.rule_count = RULES_MAX - draw(&index, RULES_MAX / 2);
    for (size_t i = 0; i < index.rule_count; i++)
        index.rules[i] = draw_rule(&index, i < roots);
    return index;
}

static bool is_in_force(const Rule *rule, const size_t *chosen) {
    return rule->owner == NOBODY || rule->owners >> chosen[rule->owner] & 1;
}

static bool is_solution(const Index *index, const size_t *chosen) {
    for (const Rule *rule = index->rules; rule < index->rules + index->rule_count; rule++) {
        if (!is_in_force(rule, chosen))
            continue;
        if (rule->target == NOBODY)
            return false;
        size_t version = chosen[rule->target];
        if (!(version == ABSENT ? rule->optional : rule->allowed >> version & 1))
            return false;
    }
    return true;
}

static bool can_complete(const Index *index, size_t *chosen, size_t package) {
    if (package == PACKAGES)
        return is_solution(index, chosen);
    for (size_t version = 0; version <= index->versions[package]; version++) {
        chosen[package] = version < index->versions[package] ? version : ABSENT;
        if (can_complete(index, chosen, package + 1))
            return true;
    }
    return false;
}

static bool is_needed(const Index *index, const size_t *chosen, size_t package) {
    for (const Rule *rule = index->rules; rule < index->rules + index->rule_count; rule++)
        if (rule->target == package && !rule->optional && is_in_force(rule, chosen))
            return true;
    return false;
}

static SolvePackage *name_package(Index *index, size_t number, unsigned versions, Set *set) {
    if (number == NOBODY)
        return NULL;
    SolvePackage **package = &index->packages[number];
    if (!*package)
        *package = solver_add_package(index->solver, "package",
                                      index->versions[number] * index->width, package);
    *set = solver_set(index->solver, *package);
    for (size_t i = 0; i < (*package)->count; i++)
        if (versions >> i / index->width & 1)
            set_add(*set, i);
    return *package;
}

static void add_rules(Index *index, size_t owner, size_t version) {
    for (Rule *rule = index->rules; rule < index->rules + index->rule_count; rule++) {
        if (rule->added || rule->owner != owner ||
            (owner != NOBODY && !(rule->owners >> version & 1)))
            continue;
        SolveRule added = {.optional = rule->optional, .text = "has a rule"};
        added.owner = name_package(index, rule->owner, rule->owners, &added.owners);
        added.target = name_package(index, rule->target, rule->allowed, &added.allowed);
        solver_add_rule(index->solver, added);
        rule->added = true;
    }
}

static bool expand(void *self, SolvePackage *package, size_t candidate, Err *err) {
    Index *index = self;
    (void)err;
    add_rules(index, (size_t)((SolvePackage **)package->data - index->packages),
              candidate / index->width);
    return true;
}

/* Any candidate, since the answer must not depend on a provider's taste. */
static bool choose(void *self, const SolvePackage *package, Set allowed, size_t *out, Err *err) {
    (void)err;
    *out = set_next(allowed, draw(self, package->count));
    *out = *out == SET_NONE ? set_next(allowed, 0) : *out;
    return true;
}

static const char *version_of(const SolvePackage *package, size_t candidate) {
    (void)package, (void)candidate;
    return "1";
}

static bool solve(Index *index, size_t *chosen, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    index->solver = solver_new(&scratch, (SolveProvider){index, expand, choose, version_of, NULL});
    add_rules(index, NOBODY, 0);
    bool solved = solver_run(index->solver, err);
    for (size_t i = 0; i < PACKAGES; i++) {
        size_t candidate = index->packages[i] ? solver_chosen(index->packages[i]) : SET_NONE;
        chosen[i] = candidate == SET_NONE ? ABSENT : candidate / index->width;
    }
    return solved;
}

TEST(agrees_with_brute_force) {
    size_t solved_count = 0;
    for (size_t seed = 0; seed < INDEXES; seed++) {
        Index index = draw_index(seed);
        size_t chosen[PACKAGES], tried[PACKAGES];
        bool solved = solve(&index, chosen, err);
        CHECK(solved == can_complete(&index, tried, 0), "seed %zu: solvability", seed);
        CHECK(solved ? is_solution(&index, chosen) : err->kind == ERR_UNFIT, "seed %zu", seed);
        for (size_t i = 0; solved && i < PACKAGES; i++)
            CHECK(chosen[i] == ABSENT || is_needed(&index, chosen, i), "seed %zu: extra", seed);
        solved_count += solved;
    }
    assert_in_range(solved_count, INDEXES / 4,
                    INDEXES * 3 / 4); /* both outcomes are well covered */
}

RUN_TESTS(USE(agrees_with_brute_force))
