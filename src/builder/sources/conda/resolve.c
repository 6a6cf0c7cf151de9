#include "builder/sources/conda/resolve.h"

#include "builder/config/channel_list.h"
#include "builder/solver/solver.h"
#include "builder/sources/conda/matchspec.h"
#include "core/base/dotted.h"

#define VERSIONS_LISTED 8

typedef struct {
    Arena *arena;
    Channels *channels;
    const CondaProblem *problem;
    Solver *solver;
    Map virtual_records, package_by_name, rules_added, best_match_by_spec, visited;
    VEC(MatchSpec) wanted, preferred;
    TextList exempt; /* from strict priority */
    bool has_pip;
} CondaResolver;

static const Record *record_of(const SolvePackage *package, size_t index) {
    return &((const Records *)package->data)->items[index];
}

static bool is_virtual(const char *name) { return str_starts(str_from(name), "__"); }

static bool find_records(CondaResolver *resolver, const char *name, const Records **out, Err *err) {
    static const Records none = {0};
    if (!is_virtual(name))
        return channels_find(resolver->channels, name, out, err);
    *out = map_get(&resolver->virtual_records, str_from(name));
    *out = *out ? *out : &none;
    return true;
}

/* A package's own line may name another channel, and the catalog's packages are conda-forge's. */
static void apply_strict_priority(CondaResolver *resolver, SolvePackage *package) {
    const Remote *first = package->count > 0 ? record_of(package, 0)->channel : NULL;
    if (!first || !resolver->channels->has_strict_priority ||
        list_has(&resolver->exempt, package->name))
        return;
    SolveRule rule = {
        .target = package, .allowed = solver_set(resolver->solver, package), .optional = true};
    for (size_t i = 0; i < package->count && record_of(package, i)->channel == first; i++)
        set_add(rule.allowed, i);
    rule.text = msg_format(resolver->arena, "strict channel priority allows %s only from %s",
                           package->name, first->name);
    if (set_count(rule.allowed) < package->count)
        solver_add_rule(resolver->solver, rule);
}

static bool package_for(CondaResolver *resolver, const char *name, SolvePackage **out, Err *err) {
    const Records *records = NULL;
    *out = map_get(&resolver->package_by_name, str_from(name));
    if (*out)
        return true;
    if (!find_records(resolver, name, &records, err))
        return false;
    *out = solver_add_package(resolver->solver, name, records->len, (void *)records);
    map_put(resolver->arena, &resolver->package_by_name, str_from(name), *out);
    apply_strict_priority(resolver, *out);
    return true;
}

static bool has_fields(const Record *record, const MatchSpec *spec) {
    AUTO(arena_free) Arena scratch = {0};
    json_t *json = NULL;
    Err unreadable;
    if (!record_json(&scratch, record, &json, &unreadable))
        return false;
    json_put_text(json, "fn", record->file);
    for (const FieldMatch *field = spec->fields.items; field != VEC_END(&spec->fields); field++)
        if (!text_matches(field->pattern, field->regex, json_get_text(json, field->key)))
            return false;
    return true;
}

bool record_matches(const Record *record, const MatchSpec *spec) {
    if (!matchspec_admits(spec, record->version, record->build) ||
        !matchspec_admits_build_number(spec, record->build_number))
        return false;
    if (!record->channel)
        return !spec->channel;
    return (!spec->channel || channel_is_called(record->channel, spec->channel)) &&
           (!spec->subdir || text_equal(record->subdir, spec->subdir)) &&
           (spec->fields.len == 0 || has_fields(record, spec));
}

static Set matching(CondaResolver *resolver, const SolvePackage *package, const MatchSpec *spec) {
    Set set = solver_set(resolver->solver, package);
    for (size_t i = 0; i < package->count; i++)
        if (record_matches(record_of(package, i), spec))
            set_add(set, i);
    return set;
}

static const char *explain_none(const CondaResolver *resolver, const SolvePackage *package,
                                const MatchSpec *spec) {
    Arena *arena = resolver->arena;
    TextList versions = {0};
    for (size_t i = 0; i < package->count; i++)
        if (record_matches(record_of(package, i), &(MatchSpec){.channel = spec->channel}))
            list_add_once(arena, &versions, record_of(package, i)->version);
    if (spec->channel && versions.len == 0)
        return msg_format(arena, "but the channel '%s' lacks it, or is not among the channels",
                          spec->channel);
    if (is_virtual(package->name))
        return msg_format(arena, "but the target has %s%s",
                          versions.len ? versions.items[0] : N_("none at all"),
                          text_equal(package->name, "__glibc")  ? N_(" (set by --glibc)")
                          : text_equal(package->name, "__cuda") ? N_(" (set by --driver)")
                                                                : "");
    if (versions.len == 0) {
        const char *near = channels_suggest(resolver->channels, package->name);
        return msg_format(arena, "but no channel has that package for %s%s",
                          resolver->problem->platform,
                          near ? msg_format(arena, "; did you mean '%s'?", near) : "");
    }
    size_t others = versions.len - MIN(versions.len, VERSIONS_LISTED);
    versions.len -= others;
    return msg_format(arena, "but nothing matches; the channels have %s%s",
                      msg_join(arena, &versions, ", "), others ? N_(" and older") : "");
}

/* `rule` has all but its target. */
static bool add_rule(CondaResolver *resolver, const MatchSpec *spec, SolveRule rule, Err *err) {
    if (!package_for(resolver, spec->name, &rule.target, err))
        return false;
    rule.allowed = matching(resolver, rule.target, spec);
    if (set_count(rule.allowed) == 0 && (!rule.optional || rule.target->count > 0))
        rule.text = msg_format(resolver->arena, "%s, %s", rule.text,
                               explain_none(resolver, rule.target, spec));
    solver_add_rule(resolver->solver, rule);
    return true;
}

/* One rule serves all builds that have the same line, so a conflict rules them out together. */
static bool add_dependency(CondaResolver *resolver, SolvePackage *owner, const char *line,
                           bool optional, Err *err) {
    Arena *arena = resolver->arena;
    const char *text = msg_format(arena, optional ? N_("allows only %s") : N_("needs %s"), line);
    Str key = str_from(str_format(arena, "%s %s", owner->name, text));
    if (map_get(&resolver->rules_added, key))
        return true;
    map_put(arena, &resolver->rules_added, key, owner);
    SolveRule rule = {.owner = owner,
                      .owners = solver_set(resolver->solver, owner),
                      .optional = optional,
                      .text = text};
    for (size_t i = 0; i < owner->count; i++)
        if (list_has(optional ? &record_of(owner, i)->constrains : &record_of(owner, i)->depends,
                     line))
            set_add(rule.owners, i);
    MatchSpec spec;
    Err malformed;
    if (matchspec_parse(arena, str_from(line), &spec, &malformed))
        return add_rule(resolver, &spec, rule, err);
    rule.text = msg_format(arena, "has broken metadata: %s", malformed.text);
    solver_add_rule(resolver->solver, rule);
    return true;
}

static bool expand(void *self, SolvePackage *package, size_t index, Err *err) {
    CondaResolver *resolver = self;
    const Record *record = record_of(package, index);
    for (size_t i = 0; i < record->depends.len; i++)
        if (!add_dependency(resolver, package, record->depends.items[i], false, err))
            return false;
    for (size_t i = 0; i < record->constrains.len; i++)
        if (!add_dependency(resolver, package, record->constrains.items[i], true, err))
            return false;
    /* Every conda client adds this one. */
    if (!resolver->has_pip || !text_equal(package->name, "python"))
        return true;
    SolveRule rule = {.owner = package,
                      .owners = set_of_one(resolver->arena, package->count + 1, index),
                      .text = N_("comes with pip")};
    return add_rule(resolver, &(MatchSpec){.name = "pip"}, rule, err);
}

typedef struct {
    const char *name;
    const Record *record; /* NULL if nothing matches */
} BestMatch;

static bool best_match(CondaResolver *resolver, const char *line, const BestMatch **out, Err *err) {
    *out = map_get(&resolver->best_match_by_spec, str_from(line));
    if (*out)
        return true;
    BestMatch *best = ARENA_NEW(resolver->arena, BestMatch, 1);
    const Records *records = NULL;
    MatchSpec spec;
    Err malformed;
    *out = best;
    map_put(resolver->arena, &resolver->best_match_by_spec, str_from(line), best);
    if (!matchspec_parse(resolver->arena, str_from(line), &spec, &malformed))
        return true;
    best->name = spec.name;
    if (!find_records(resolver, spec.name, &records, err))
        return false;
    for (size_t i = 0; i < records->len && !best->record; i++)
        if (record_matches(&records->items[i], &spec))
            best->record = &records->items[i];
    return true;
}

/* Of two builds of equal rank, the better one is that whose dependencies may be newer. */
static bool compare_variants(CondaResolver *resolver, const Record *a, const Record *b, int *order,
                             Err *err) {
    *order = 0;
    for (size_t i = 0; i < a->depends.len; i++) {
        for (size_t k = 0; !list_has(&b->depends, a->depends.items[i]) && k < b->depends.len; k++) {
            const BestMatch *left = NULL, *right = NULL;
            if (!best_match(resolver, a->depends.items[i], &left, err) ||
                !best_match(resolver, b->depends.items[k], &right, err))
                return false;
            if (left->record && right->record && text_equal(left->name, right->name))
                *order += COMPARE(record_compare_rank(left->record, right->record), 0);
        }
    }
    return true;
}

static Set old_enough(CondaResolver *resolver, const SolvePackage *package, Set allowed) {
    Set old = solver_set(resolver->solver, package);
    for (size_t i = set_next(allowed, 0); i != SET_NONE; i = set_next(allowed, i + 1))
        if (record_of(package, i)->timestamp / 1000 <= resolver->problem->exclude_newer)
            set_add(old, i);
    return set_count(old) > 0 ? old : allowed;
}

static bool choose(void *self, const SolvePackage *package, Set allowed, size_t *out, Err *err) {
    CondaResolver *resolver = self;
    for (size_t i = 0; i < resolver->preferred.len; i++) {
        const MatchSpec *spec = &resolver->preferred.items[i];
        if (!text_equal(spec->name, package->name))
            continue;
        Set liked = set_intersection(resolver->arena, allowed, matching(resolver, package, spec));
        allowed = set_count(liked) > 0 ? liked : allowed;
    }
    if (resolver->problem->exclude_newer)
        allowed = old_enough(resolver, package, allowed);
    *out = set_next(allowed, 0);
    for (size_t i = set_next(allowed, *out + 1); i != SET_NONE; i = set_next(allowed, i + 1)) {
        int order = 0;
        if (record_compare_rank(record_of(package, i), record_of(package, *out)) != 0)
            break;
        if (!compare_variants(resolver, record_of(package, i), record_of(package, *out), &order,
                              err))
            return false;
        *out = order < 0 ? i : *out;
    }
    return true;
}

static const char *version_of(const SolvePackage *package, size_t index) {
    return record_of(package, index)->version;
}

static bool add_virtual(CondaResolver *resolver, const char *name, const char *version,
                        const char *build, Err *err) {
    Arena *arena = resolver->arena;
    Records *records = ARENA_NEW(arena, Records, 1);
    if (!version)
        return true;
    VEC_PUSH(arena, records, (Record){.name = name, .version = version, .build = build});
    map_put(arena, &resolver->virtual_records, str_from(name), records);
    /* Required, so that packages which only constrain it are held to it too. */
    SolveRule rule = {.text = msg_format(arena, "the target has %s %s", name, version)};
    return add_rule(resolver, &(MatchSpec){.name = name}, rule, err);
}

/* CEP 30. The kernel is taken to be CentOS 7's, the oldest that goes with glibc 2.17. */
static bool add_virtuals(CondaResolver *resolver, Err *err) {
    const CondaProblem *problem = resolver->problem;
    const Platform *platform = platform_named(problem->platform);
    bool windows = platform->system->is_windows;
    const char *kernel =
        problem->glibc && dotted_compare(problem->glibc, "2.28") >= 0 ? "4.18" : "3.10";
    return add_virtual(resolver, "__win", windows ? "10" : NULL, "0", err) &&
           add_virtual(resolver, "__unix", windows ? NULL : "0", "0", err) &&
           add_virtual(resolver, "__linux", windows ? NULL : kernel, "0", err) &&
           add_virtual(resolver, "__glibc", windows ? NULL : problem->glibc, "0", err) &&
           add_virtual(resolver, "__cuda", problem->cuda, "0", err) &&
           add_virtual(resolver, "__archspec", "1", platform->cpu, err);
}

static bool parse_requirements(CondaResolver *resolver, Err *err) {
    const RequestedPackages *requirements = &resolver->problem->requirements;
    for (size_t i = 0; i < requirements->len; i++) {
        const RequestedPackage *requested = &requirements->items[i];
        MatchSpec spec;
        if (!matchspec_parse(resolver->arena, str_from(requested->text), &spec, err))
            return err_wrap(err, "%s", requested->origin);
        VEC_PUSH(resolver->arena, &resolver->wanted, spec);
        if (spec.channel || requested->from_stack)
            list_add(resolver->arena, &resolver->exempt, spec.name);
    }
    return true;
}

static bool add_requirements(CondaResolver *resolver, Err *err) {
    const CondaProblem *problem = resolver->problem;
    for (size_t i = 0; i < problem->requirements.len; i++) {
        const RequestedPackage *requested = &problem->requirements.items[i];
        SolveRule rule = {.text = msg_format(resolver->arena, "%s asks for %s", requested->origin,
                                             requested->text)};
        if (!add_rule(resolver, &resolver->wanted.items[i], rule, err))
            return false;
    }
    for (size_t i = 0; i < problem->constraints.len; i++) {
        const RequestedPackage *limit = &problem->constraints.items[i];
        SolveRule rule = {
            .optional = true,
            .text = msg_format(resolver->arena, "%s allows only %s", limit->origin, limit->text)};
        MatchSpec spec;
        if (!matchspec_parse(resolver->arena, str_from(limit->text), &spec, err))
            return err_wrap(err, "%s", limit->origin);
        if (!add_rule(resolver, &spec, rule, err))
            return false;
    }
    return true;
}

static bool add_cap(CondaResolver *resolver, VersionCap cap, Err *err) {
    MatchSpec spec;
    SolvePackage *package = NULL;
    Err pip_only;
    if (!matchspec_parse(resolver->arena, str_from(cap.requirement), &spec, &pip_only))
        return true;
    if (!package_for(resolver, spec.name, &package, err))
        return false;
    Set left = matching(resolver, package, &spec);
    for (size_t i = 0; i < resolver->wanted.len; i++)
        if (text_equal(resolver->wanted.items[i].name, spec.name))
            left = set_intersection(resolver->arena, left,
                                    matching(resolver, package, &resolver->wanted.items[i]));
    SolveRule rule = {.optional = true,
                      .text = msg_format(resolver->arena, "the catalog allows only %s: %s",
                                         cap.requirement, cap.reason)};
    return set_count(left) == 0 || add_rule(resolver, &spec, rule, err);
}

static void visit(CondaResolver *resolver, const char *name, CondaSolution *out) {
    const SolvePackage *package = map_get(&resolver->package_by_name, str_from(name));
    if (!package || is_virtual(name) || solver_chosen(package) == SET_NONE ||
        map_get(&resolver->visited, str_from(name)))
        return;
    map_put(resolver->arena, &resolver->visited, str_from(name), resolver);
    const Record *record = record_of(package, solver_chosen(package));
    for (size_t i = 0; i < record->depends.len; i++) {
        MatchSpec spec;
        Err malformed;
        if (matchspec_parse(resolver->arena, str_from(record->depends.items[i]), &spec, &malformed))
            visit(resolver, spec.name, out);
    }
    VEC_PUSH(resolver->arena, out, record);
}

static bool state_problem(CondaResolver *resolver, Err *err) {
    const CondaProblem *problem = resolver->problem;
    const Records *pip = NULL;
    SolvePackage *python = NULL;
    if (!parse_requirements(resolver, err) || !find_records(resolver, "pip", &pip, err))
        return false;
    /* Python is added first, and so decided first: most other choices follow from it. */
    if (!package_for(resolver, "python", &python, err) || !add_virtuals(resolver, err) ||
        !add_requirements(resolver, err))
        return false;
    resolver->has_pip = pip->len > 0 && !problem->without_pip;
    for (size_t i = 0; i < problem->caps.len; i++)
        if (!add_cap(resolver, problem->caps.items[i], err))
            return false;
    for (size_t i = 0; i < problem->preferred.len; i++) {
        MatchSpec spec;
        if (!matchspec_parse(resolver->arena, str_from(problem->preferred.items[i]), &spec, err))
            return false;
        VEC_PUSH(resolver->arena, &resolver->preferred, spec);
    }
    return true;
}

bool conda_resolve(Arena *arena, Channels *channels, const CondaProblem *problem,
                   CondaSolution *out, Err *err) {
    CondaResolver resolver = {.arena = arena, .channels = channels, .problem = problem};
    resolver.solver = solver_new(arena, (SolveProvider){.self = &resolver,
                                                        .expand = expand,
                                                        .choose = choose,
                                                        .version = version_of,
                                                        .keep_going = os_keep_going});
    *out = (CondaSolution){0};
    if (!state_problem(&resolver, err) || !solver_run(resolver.solver, err))
        return false;
    /* By name, so that the order does not depend on how the request was written. */
    TextList roots = {0};
    for (size_t i = 0; i < resolver.wanted.len; i++)
        list_add(arena, &roots, resolver.wanted.items[i].name);
    list_sort(&roots);
    list_add(arena, &roots, "pip");
    for (size_t i = 0; i < roots.len; i++)
        visit(&resolver, roots.items[i], out);
    return true;
}

const Record *conda_solution_find(const CondaSolution *solution, const char *name) {
    for (size_t i = 0; i < solution->len; i++)
        if (text_equal(solution->items[i]->name, name))
            return solution->items[i];
    return NULL;
}
