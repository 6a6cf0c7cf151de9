#include "core/base/dotted.h"

#include "builder/sources/pypi/direct.h"
#include "builder/sources/pypi/metadata.h"
#include "builder/sources/pypi/resolver.h"
#include "core/base/path.h"

#define NAMELESS "local"

bool requested_parse(Arena *arena, const RequestedPackage *requested, Requirement *out, Err *err) {
    const char *text = requested_is_nameless(requested)
                           ? str_format(arena, NAMELESS "%s", requested->text)
                           : requested->text;
    return requirement_parse(arena, str_from(text), out, err) ||
           err_wrap(err, "%s", requested->origin);
}

Entry *entry_for(WheelResolver *resolver, const char *name) {
    const WheelProblem *problem = resolver->problem;
    Entry *entry = map_get(&resolver->entry_by_name, str_from(name));
    if (entry)
        return entry;
    entry = ARENA_NEW(resolver->arena, Entry, 1);
    *entry = (Entry){.name = name, .rules.exclude_newer = problem->policy.exclude_newer};
    for (size_t i = 0; i < problem->provided.len; i++)
        if (text_equal(problem->provided.items[i].name, name))
            entry->provided = &problem->provided.items[i];
    entry->kept = packages_find(&problem->kept, name);
    if (!entry->kept) /* as conda may spell it */
        entry->kept =
            packages_find(&problem->kept, str_replace(resolver->arena, str_from(name), "-", "_"));
    map_put(resolver->arena, &resolver->entry_by_name, str_from(name), entry);
    VEC_PUSH(resolver->arena, &resolver->entries, entry);
    return entry;
}

static bool applies(const WheelResolver *resolver, const Requirement *requirement,
                    const char *extra) {
    Python first = resolver->problem->python;
    if (requirement_applies(requirement, &first, extra))
        return true;
    if (!resolver->problem->any_patch)
        return false;
    first.version =
        str_format(resolver->arena, "%s.0", dotted_series(resolver->arena, first.version));
    return requirement_applies(requirement, &first, extra);
}

/* An override changes the version asked for, and leaves the extras. */
static void add_overridden(WheelResolver *resolver, Requirement requirement,
                           PackageRequirements *out) {
    const Demands *overrides = &entry_for(resolver, requirement.name)->overrides;
    if (overrides->len == 0)
        VEC_PUSH(resolver->arena, out, requirement);
    for (size_t i = 0; i < overrides->len; i++) {
        const Requirement *override = overrides->items[i].requirement;
        Requirement changed = requirement;
        changed.specifier = override->specifier;
        changed.url = NULL;
        changed.text = msg_format(resolver->arena, "%s, which %s makes %s", requirement.text,
                                  overrides->items[i].origin, override->text);
        if (applies(resolver, override, ""))
            VEC_PUSH(resolver->arena, out, changed);
    }
}

const char *terms_of_metadata(WheelResolver *resolver, Str metadata, const char *extra,
                              PackageRequirements *out) {
    Arena *arena = resolver->arena;
    TextList texts = metadata_values(arena, metadata, "Requires-Dist");
    const char *obstacle = NULL;
    for (size_t i = 0; i < texts.len; i++) {
        Requirement requirement;
        Err fault;
        if (!requirement_parse(arena, str_from(texts.items[i]), &requirement, &fault)) {
            /* As in old pip, a slip among the extras does not spoil the package itself. */
            if (extra[0] || !str_has(str_from(texts.items[i]), "extra"))
                obstacle = msg_format(arena, "has broken metadata: %s", fault.text);
        } else if (applies(resolver, &requirement, extra) &&
                   !(extra[0] && applies(resolver, &requirement, ""))) {
            add_overridden(resolver, requirement, out);
        }
    }
    return obstacle;
}

static bool take_direct(WheelResolver *resolver, const RequestedPackage *requested,
                        Requirement *requirement, Err *err);

/* A package that the user named by its address may name others that way; one from an index may not.
 */
static bool take_its_directs(WheelResolver *resolver, const Entry *entry, const TextList *extras,
                             Err *err) {
    PackageRequirements needs = {0};
    for (size_t i = 0; i <= extras->len; i++)
        terms_of_metadata(resolver, entry->direct->metadata,
                          i < extras->len ? extras->items[i] : "", &needs);
    for (size_t i = 0; i < needs.len; i++) {
        Requirement *need = &needs.items[i];
        const Entry *needed = entry_for(resolver, need->name);
        if (!need->url || needed->direct || needed->source)
            continue;
        RequestedPackage requested = {
            .text = need->name, .origin = entry->name, .address = need->url};

        bool is_local = path_is_absolute(need->url) || str_has(str_from(need->url), "file:");
        if ((!is_local || !entry->direct->address) && !take_direct(resolver, &requested, need, err))
            return false;
    }
    return true;
}

static bool take_direct(WheelResolver *resolver, const RequestedPackage *requested,
                        Requirement *requirement, Err *err) {
    Artifact *wheel = NULL;
    WheelName file;
    if (!direct_fetch(resolver->problem, requested, &wheel, err))
        return false;
    wheel_name_parse(str_from(wheel->file.name), &file);
    const char *name = project_name(resolver->arena, file.name);
    Entry *entry = entry_for(resolver, name);
    if (requested_is_nameless(requested)) {
        requirement->name = name;
        requirement->text =
            str_format(resolver->arena, "%s%s", name, requirement->text + strlen(NAMELESS));
    } else if (!text_equal(name, requirement->name)) {
        err_set(err, ERR_INPUT, "%s: that is the project %s, not %s", requested->origin, name,
                requirement->name);
        return err_hint(err, "correct the name");
    }
    if (entry->direct && !digest_equal(entry->direct->file.sha256, wheel->file.sha256)) {
        err_set(err, ERR_UNFIT, "%s: %s is taken from another address already", requested->origin,
                name);
        return err_hint(err, "keep one of them");
    }
    if (entry->provided) {
        resolver->limits_provided = true;
        err_set(err, ERR_UNFIT, "%s: %s would overwrite conda's package '%s'", requested->origin,
                name, entry->provided->conda_name);
        return err_hint(err,
                        "take it from one place, or move the conda packages that need it to pip");
    }
    entry->direct = wheel;
    return requested->alone || take_its_directs(resolver, entry, &requirement->extras, err);
}

bool terms_take_source(WheelResolver *resolver, Entry *entry, Requirement requirement, Err *err) {
    if (!entry->source || entry->direct)
        return true;
    RequestedPackage source = *entry->source;
    source.alone = entry->alone;
    return take_direct(resolver, &source, &requirement, err);
}

static bool read_sources(WheelResolver *resolver, Err *err) {
    const RequestedPackages *sources = &resolver->problem->sources;
    for (const RequestedPackage *source = sources->items; source != VEC_END(sources); source++) {
        Requirement requirement;
        if (!requested_parse(resolver->arena, source, &requirement, err))
            return false;
        if (!requirement_applies(&requirement, &resolver->problem->python, ""))
            continue;
        Entry *entry = entry_for(resolver, requirement.name);
        const char *earlier = entry->source ? entry->source->address : entry->rules.index;
        if (earlier && !text_equal(earlier, source->address ? source->address : source->index)) {
            err_set(err, ERR_UNFIT, "%s: %s has another source already", source->origin,
                    entry->name);
            return err_hint(err, "keep one of them, or give each a marker or an extra of its own");
        }
        entry->source = source->address ? source : NULL;
        entry->rules.index = source->index;
    }
    return true;
}

/* As in pip, a file must satisfy every line that lists hashes for its project. */
static bool narrow_hashes(Arena *arena, Entry *entry, const RequestedPackage *requested, Err *err) {
    TextList common = {0};
    for (size_t i = 0; i < requested->hashes.len; i++)
        if (entry->rules.hashes.len == 0 ||
            list_has(&entry->rules.hashes, requested->hashes.items[i]))
            list_add(arena, &common, requested->hashes.items[i]);
    if (common.len > 0)
        entry->rules.hashes = common;
    if (common.len > 0 || requested->hashes.len == 0)
        return true;
    err_set(err, ERR_INTEGRITY, "%s: another line lists only other hashes for %s",
            requested->origin, entry->name);
    return err_hint(err, "keep one of them");
}

/* Leaves `out->requirement` NULL if its marker does not hold. */
static bool take_requested(WheelResolver *resolver, const RequestedPackage *requested,
                           bool keeps_marker, Demand *out, Err *err) {
    Requirement *requirement = ARENA_NEW(resolver->arena, Requirement, 1);
    *out = (Demand){.origin = requested->origin};
    if (!requested_parse(resolver->arena, requested, requirement, err))
        return false;
    bool holds = applies(resolver, requirement, "");
    if (holds || keeps_marker)
        out->requirement = requirement;
    if (!holds)
        return true;
    bool has_source =
        !requested_is_nameless(requested) && entry_for(resolver, requirement->name)->source;
    if (requested->address && !has_source && !take_direct(resolver, requested, requirement, err))
        return false;
    Entry *entry = entry_for(resolver, requirement->name);
    entry->alone = entry->alone || requested->alone;
    entry->rules.from_lock = entry->rules.from_lock || requested->from_lock;
    list_add_all(resolver->arena, &entry->rules.links, &requested->links);
    resolver->has_hashes =
        resolver->has_hashes || (requested->hashes.len > 0 && !requested->address);
    return narrow_hashes(resolver->arena, entry, requested, err);
}

static bool read_limits(WheelResolver *resolver, const RequestedPackages *requirements,
                        bool are_overrides, Err *err) {
    for (size_t i = 0; i < requirements->len; i++) {
        Demand demand;
        if (!take_requested(resolver, &requirements->items[i], are_overrides, &demand, err))
            return false;
        if (!demand.requirement)
            continue;
        Entry *entry = entry_for(resolver, demand.requirement->name);
        demand.only_limits = true;
        VEC_PUSH(resolver->arena, are_overrides ? &entry->overrides : &entry->constraints, demand);
    }
    return true;
}

bool terms_read(WheelResolver *resolver, Err *err) {
    Arena *arena = resolver->arena;
    const WheelProblem *problem = resolver->problem;
    for (size_t i = 0; i < problem->caps.len; i++) {
        Requirement cap;
        if (!requirement_parse(arena, str_from(problem->caps.items[i].requirement), &cap, err))
            return err_wrap(err, "the catalog");
        VEC_PUSH(arena, &resolver->caps, cap);
    }
    if (!read_sources(resolver, err) || !read_limits(resolver, &problem->overrides, true, err) ||
        !read_limits(resolver, &problem->constraints, false, err))
        return false;
    for (size_t i = 0; i < problem->requirements.len; i++) {
        PackageRequirements overridden = {0};
        Demand demand;
        if (!take_requested(resolver, &problem->requirements.items[i], false, &demand, err))
            return false;
        if (demand.requirement)
            add_overridden(resolver, *demand.requirement, &overridden);
        for (size_t k = 0; k < overridden.len; k++)
            VEC_PUSH(arena, &resolver->wanted,
                     (Demand){.requirement = &overridden.items[k], .origin = demand.origin});
    }
    return true;
}
