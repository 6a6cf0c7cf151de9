#include "builder/sources/pypi/artifact.h"
#include "builder/sources/pypi/metadata.h"
#include "builder/sources/pypi/resolver.h"

#define UNMET_LISTED 20

static Entry *entry_of(const SolvePackage *package) { return ((const Node *)package->data)->entry; }

static Set admitted_by(WheelResolver *resolver, const SolvePackage *package,
                       const Specifier *specifier) {
    const Entry *entry = entry_of(package);
    Set admitted = solver_set(resolver->solver, package);
    for (size_t i = 0; i < package->count; i++)
        if (specifier_admits(specifier, &entry->candidates.items[i].version))
            set_add(admitted, i);
    resolver->limits_provided =
        resolver->limits_provided || (entry->provided && !set_has(admitted, 0));
    return admitted;
}

/* What the user's own requirements leave of a project. */
static Set left_by_user(WheelResolver *resolver, const Entry *entry) {
    Set left = admitted_by(resolver, entry->package, &(Specifier){0});
    for (size_t i = 0; i < entry->demands.len + entry->overrides.len; i++) {
        const Demand *demand = i < entry->demands.len
                                   ? &entry->demands.items[i]
                                   : &entry->overrides.items[i - entry->demands.len];
        if (!demand->owner)
            left = set_intersection(
                resolver->arena, left,
                admitted_by(resolver, entry->package, &demand->requirement->specifier));
    }
    return left;
}

static void add_limit(WheelResolver *resolver, Entry *entry, Demand demand, const char *text) {
    Set allowed = admitted_by(resolver, entry->package, &demand.requirement->specifier);
    if (set_count(allowed) == 0)
        text = msg_format(resolver->arena, "%s, %s", text,
                          candidates_explain_none(resolver, entry, demand.requirement));
    solver_add_rule(
        resolver->solver,
        (SolveRule){.target = entry->package, .allowed = allowed, .optional = true, .text = text});
    VEC_PUSH(resolver->arena, &entry->demands, demand);
}

/* A cap gives way to a user who asks for a version beyond it. */
static void apply_limits(WheelResolver *resolver, Entry *entry) {
    Arena *arena = resolver->arena;
    for (size_t i = 0; i < entry->constraints.len; i++) {
        Demand limit = entry->constraints.items[i];
        add_limit(resolver, entry, limit,
                  msg_format(arena, "%s allows only %s", limit.origin, limit.requirement->text));
    }
    for (size_t i = 0; i < resolver->caps.len; i++) {
        const Requirement *cap = &resolver->caps.items[i];
        const VersionCap *listed = &resolver->problem->caps.items[i];
        if (!text_equal(cap->name, entry->name))
            continue;
        if (set_is_disjoint(admitted_by(resolver, entry->package, &cap->specifier),
                            left_by_user(resolver, entry)))
            entry->broke_cap = listed;
        else
            add_limit(
                resolver, entry, (Demand){.requirement = cap, .only_limits = true},
                msg_format(arena, "the catalog allows only %s: %s", cap->text, listed->reason));
    }
}

static SolvePackage *package_for(WheelResolver *resolver, Entry *entry, const char *extra) {
    const char *label =
        extra[0] ? str_format(resolver->arena, "%s[%s]", entry->name, extra) : entry->name;
    SolvePackage *package = map_get(&resolver->package_by_label, str_from(label));
    if (package)
        return package;
    Node *node = ARENA_NEW(resolver->arena, Node, 1);
    *node = (Node){entry, extra};
    package = solver_add_package(resolver->solver, label, entry->candidates.len, node);
    map_put(resolver->arena, &resolver->package_by_label, str_from(label), package);
    if (!extra[0]) {
        entry->package = package;
        apply_limits(resolver, entry);
    }
    return package;
}

/* `rule` has its owner, or else the start of its text. Returns the whole text if nothing can meet
 * it. */
static const char *add_requirement(WheelResolver *resolver, const Requirement *requirement,
                                   SolveRule rule) {
    Entry *entry = entry_for(resolver, requirement->name);
    rule.target = package_for(resolver, entry, "");
    rule.allowed = admitted_by(resolver, rule.target, &requirement->specifier);
    rule.text = rule.owner ? msg_format(resolver->arena, "needs %s", requirement->text)
                           : msg_format(resolver->arena, "%s %s", rule.text, requirement->text);
    bool unmet = set_count(rule.allowed) == 0;
    if (unmet)
        rule.text = msg_format(resolver->arena, "%s, %s", rule.text,
                               candidates_explain_none(resolver, entry, requirement));
    if (requirement->extras.len == 0)
        solver_add_rule(resolver->solver, rule);
    for (size_t i = 0; i < requirement->extras.len; i++) {
        rule.target = package_for(resolver, entry, requirement->extras.items[i]);
        solver_add_rule(resolver->solver, rule);
    }
    return unmet ? rule.text : NULL;
}

static bool choose(void *self, const SolvePackage *package, Set allowed, size_t *out, Err *err) {
    Entry *entry = entry_of(package);
    return choose_candidate(self, entry, allowed, out, err) &&
           prefetch_older(self, entry, allowed, *out, err);
}

static bool rule_out(WheelResolver *resolver, SolvePackage *package, Set candidates,
                     const char *why) {
    solver_add_rule(resolver->solver,
                    (SolveRule){.owner = package, .owners = candidates, .text = why});
    return true;
}

/* Returns why the package cannot be used, or NULL. */
static const char *read_needs(WheelResolver *resolver, const Node *node, Str metadata,
                              PackageRequirements *out) {
    const char *python = metadata_value(resolver->arena, metadata, "Requires-Python");
    if (!node->entry->provided && !python_is_admitted(&resolver->problem->python, python))
        return msg_format(resolver->arena, "needs Python %s", python);
    if (node->entry->alone && !node->extra[0])
        return NULL;
    const char *obstacle = terms_of_metadata(resolver, metadata, node->extra, out);
    for (size_t i = 0; i < out->len; i++)
        if (out->items[i].url && !entry_for(resolver, out->items[i].name)->direct &&
            !entry_for(resolver, out->items[i].name)->source)
            obstacle = msg_format(resolver->arena,
                                  "needs %s from a fixed address, which is followed only if you "
                                  "name it among your requirements too",
                                  out->items[i].name);
    return obstacle;
}

static bool expand(void *self, SolvePackage *package, size_t index, Err *err) {
    WheelResolver *resolver = self;
    const Node *node = package->data;
    Entry *entry = node->entry;
    WheelCandidate *candidate = &entry->candidates.items[index];
    Set only = set_of_one(resolver->arena, package->count + 1, index);
    PackageRequirements needs = {0};
    if (node->extra[0])
        solver_add_rule(resolver->solver, (SolveRule){.owner = package,
                                                      .owners = only,
                                                      .target = entry->package,
                                                      .allowed = only,
                                                      .optional = false,
                                                      .text = N_("is that version with an extra")});
    if (candidate->veto)
        return rule_out(resolver, package, only, candidate->veto);
    /* What conda's packages need is conda's to solve, apart from the extras that it knows nothing
     * of. */
    if (candidate->origin != FROM_WHEEL && !(candidate->origin == FROM_PROVIDED && node->extra[0]))
        return true;
    if (candidate->origin == FROM_WHEEL && !candidate->wheel)
        candidate->wheel = listed_artifact(resolver->problem->finder, candidate->release->wheel,
                                           &resolver->problem->python);
    if (candidate->wheel &&
        !artifact_read_metadata(resolver->context, entry->name, candidate->wheel, err))
        return err_wrap(err, "reading what %s %s needs", entry->name, candidate->text);
    const char *obstacle = read_needs(
        resolver, node, candidate->wheel ? candidate->wheel->metadata : entry->provided->metadata,
        &needs);
    if (obstacle)
        return rule_out(resolver, package, only, obstacle);
    if (!candidates_load(resolver, &needs, err))
        return false;
    for (size_t i = 0; i < needs.len; i++) {
        VEC_PUSH(
            resolver->arena, &entry_for(resolver, needs.items[i].name)->demands,
            (Demand){.requirement = &needs.items[i], .owner = package, .owner_candidate = index});
        add_requirement(resolver, &needs.items[i], (SolveRule){.owner = package, .owners = only});
    }
    return true;
}

static const char *version_of(const SolvePackage *package, size_t candidate) {
    return entry_of(package)->candidates.items[candidate].text;
}

static bool has_altered_file(const Entry *entry, const Requirement *requirement) {
    for (size_t i = 0; i < entry->project.releases.len; i++) {
        const ProjectRelease *release = project_release(&entry->project, i);
        if (release->unlisted && !release->listed &&
            specifier_admits(&requirement->specifier, &release->version))
            return true;
    }
    return false;
}

/* The solver would stop at the first that nothing meets, and a long file may have several. */
static bool add_requirements(WheelResolver *resolver, Err *err) {
    Arena *arena = resolver->arena;
    const Demands *wanted = &resolver->wanted;
    PackageRequirements requirements = {0};
    TextList unmet = {0};
    bool altered = false;
    /* All demands are noted first, so that each cap sees everything that the user asked for. */
    for (size_t i = 0; i < wanted->len; i++) {
        VEC_PUSH(arena, &requirements, *wanted->items[i].requirement);
        VEC_PUSH(arena, &entry_for(resolver, requirements.items[i].name)->demands,
                 wanted->items[i]);
    }
    if (!candidates_load(resolver, &requirements, err))
        return false;
    for (size_t i = 0; i < wanted->len; i++) {
        const Requirement *requirement = wanted->items[i].requirement;
        const char *fault = add_requirement(
            resolver, requirement,
            (SolveRule){.text = msg_format(arena, "%s asks for", wanted->items[i].origin)});
        if (fault && unmet.len <= UNMET_LISTED)
            list_add(arena, &unmet, unmet.len < UNMET_LISTED ? fault : "...");
        altered = altered ||
                  (fault && has_altered_file(entry_for(resolver, requirement->name), requirement));
    }
    if (unmet.len == 0)
        return true;
    err_set(err, altered ? ERR_INTEGRITY : ERR_UNFIT,
            unmet.len > 1 ? N_("these requirements cannot be met:\n  %s")
                          : N_("this requirement cannot be met:\n  %s"),
            msg_join(arena, &unmet, "\n  "));
    return err_hint(
        err,
        altered
            ? N_("try another mirror; if the listed hashes are for macOS or Arm, add this file's")
            : N_("check the spelling and the version of each requirement above; for a conda "
                 "package, write conda:NAME"));
}

/* Pages and metadata are kept from one attempt to the next. */
static bool solve_afresh(WheelResolver *resolver, Err *err) {
    resolver->solver = solver_new(resolver->arena, (SolveProvider){.self = resolver,
                                                                   .expand = expand,
                                                                   .choose = choose,
                                                                   .version = version_of,
                                                                   .keep_going = os_keep_going});
    resolver->package_by_label = (Map){0};
    for (size_t i = 0; i < resolver->entries.len; i++) {
        Entry *entry = resolver->entries.items[i];
        entry->demands.len = 0;
        entry->broke_cap = NULL;
        entry->package = NULL;
    }
    return add_requirements(resolver, err) && solver_run(resolver->solver, err);
}

static bool solve_until_no_veto(WheelResolver *resolver, Err *err) {
    do {
        if (!solve_afresh(resolver, err))
            return false;
    } while (solution_veto(resolver));
    return true;
}

static bool solve_building_anything(WheelResolver *resolver, Err *err) {
    resolver->builds_anything = true;
    resolver->notes.len = 0;
    for (size_t i = 0; i < resolver->entries.len; i++)
        for (size_t k = 0; k < resolver->entries.items[i]->candidates.len; k++)
            resolver->entries.items[i]->candidates.items[k].veto = NULL;
    return solve_until_no_veto(resolver, err);
}

bool wheels_resolve(Arena *arena, const WheelProblem *problem, WheelSolution *out, Err *err) {
    WheelResolver resolver = {
        .arena = arena, .problem = problem, .context = problem->finder->context};
    bool solved = terms_read(&resolver, err) && solve_until_no_veto(&resolver, err);
    if (!solved && err->kind == ERR_UNFIT && resolver.went_back)
        solved = solve_building_anything(&resolver, err);
    *out = (WheelSolution){.limits_provided = resolver.limits_provided};
    return solved && solution_collect(&resolver, out, err);
}
