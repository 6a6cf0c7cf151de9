#include "builder/sources/pypi/artifact.h"
#include "builder/sources/pypi/filename.h"
#include "builder/sources/pypi/resolver.h"

/* Lower is better; among equals the newest wins. */
typedef enum {
    KEPT,
    GLADLY,
    CONDA_FOR_WHEEL,
    BUILD_FOR_WHEEL,
    PRERELEASE,
    YANKED,
    UNUSABLE
} Reluctance;

typedef struct {
    const WheelResolver *resolver;
    const Entry *entry;
    bool wants_prerelease;
    bool insisted_on; /* the user names it, a package pins it, or there is no other way */
    bool has_choice;
} Taste;

bool candidate_is_kept(const Entry *entry, const Version *version) {
    Version kept;
    return entry->kept && version_parse(str_from(entry->kept->version), &kept) &&
           version_compare(&kept, version) == 0;
}

bool demand_is_active(const Demand *demand) {
    return !demand->owner || solver_chosen(demand->owner) == demand->owner_candidate;
}

bool candidate_is_yanked(const WheelCandidate *candidate) {
    const ProjectRelease *release = candidate->release;
    return release && (release->wheel.file ? release->wheel : release->source).file->yanked;
}

static Taste taste_for(const WheelResolver *resolver, const Entry *entry, Set allowed) {
    Taste taste = {.resolver = resolver,
                   .entry = entry,
                   .wants_prerelease = resolver->problem->policy.prereleases,
                   .insisted_on = resolver->builds_anything,
                   .has_choice = set_count(allowed) > 1};
    /* Neither changes the choice of a single wheel, and there can be a demand for each release. */
    if (!taste.has_choice && entry->candidates.items[set_next(allowed, 0)].origin == FROM_WHEEL)
        return taste;
    for (size_t i = 0; i < entry->demands.len; i++) {
        const Demand *demand = &entry->demands.items[i];
        const Specifier *specifier = &demand->requirement->specifier;
        taste.wants_prerelease |= specifier_names_prerelease(specifier) && demand_is_active(demand);
        taste.insisted_on = taste.insisted_on || specifier_pin(specifier) ||
                            (!demand->owner && !demand->only_limits);
    }
    return taste;
}

/* A project that has wheels for other targets is mostly too hard to build, so unless somebody
 * insists, an earlier release of whatever needs it is the better way. */
static bool may_build(const Taste *taste, const WheelCandidate *candidate) {
    const WheelProblem *problem = taste->resolver->problem;
    for (size_t i = 0; i < problem->policy.only_binary.len; i++) {
        const char *name =
            project_name(taste->resolver->arena, str_from(problem->policy.only_binary.items[i]));
        if (text_equal(name, ":all:") || text_equal(name, taste->entry->name))
            return false;
    }
    return problem->builder && !problem->policy.no_build && !candidate->failure &&
           !candidate->veto && !(taste->entry->build_failed && taste->has_choice) &&
           (taste->insisted_on || !candidate->release->has_compiled_wheel);
}

static Reluctance reluctance(const Taste *taste, const WheelCandidate *candidate) {
    const ProjectRelease *release = candidate->release;
    if (candidate->origin == FROM_SOURCE && !may_build(taste, candidate))
        return UNUSABLE;
    if (candidate->origin == FROM_PROVIDED || candidate_is_kept(taste->entry, &candidate->version))
        return KEPT;
    if (candidate_is_yanked(candidate))
        return YANKED;
    if (!taste->wants_prerelease && version_is_prerelease(&candidate->version))
        return PRERELEASE;
    if (!release || release->wheel.file)
        return GLADLY;
    if (candidate->origin == FROM_CONDA)
        return release->has_compiled_wheel ? CONDA_FOR_WHEEL : GLADLY;
    return release->has_compiled_wheel || taste->resolver->problem->policy.prefer_binary
               ? BUILD_FOR_WHEEL
               : GLADLY;
}

static bool is_wheel_of(Arena *arena, const Artifact *wheel, const Entry *entry,
                        const WheelCandidate *candidate) {
    FileName name;
    if (!filename_parse(arena, wheel->file.name, entry->name, &name))
        return false;
    name.version.local = candidate->version.local;
    return version_compare(&name.version, &candidate->version) == 0;
}

/* Source that does not build is no error yet: another release may do. */
static bool build(WheelResolver *resolver, Entry *entry, WheelCandidate *candidate, Err *err) {
    const WheelProblem *problem = resolver->problem;
    Artifact *source =
        listed_artifact(problem->finder, candidate->release->source, &problem->python);
    SourceTree tree = {.label = str_format(resolver->arena, "%s %s", entry->name, candidate->text),
                       .python = problem->python};
    if (entry->kept && entry->kept->built && candidate_is_kept(entry, &candidate->version))
        tree.tools = entry->kept->built->tools;
    TextList hashes = file_rules_hashes(&entry->rules, source);
    if (!source->wheel && !source->failure &&
        !artifact_build(resolver->context, problem->builder, tree, &hashes, source, err)) {
        if (err->kind != ERR_UNFIT)
            return err_wrap(err, "building %s", tree.label);
        source->failure = str_copy(source->arena, str_from(err->text));
    }
    if (source->wheel && !is_wheel_of(resolver->arena, source->wheel, entry, candidate))
        source->failure = msg_format(source->arena, "it gives %s", source->wheel->file.name);
    candidate->failure = source->failure;
    entry->build_failed = entry->build_failed || source->failure;
    if (!source->failure) {
        candidate->origin = FROM_WHEEL;
        candidate->wheel = source->wheel;
    }
    return true;
}

/* A veto of one source release may hold for the others too. */
static bool examine_all(WheelResolver *resolver, Entry *entry, Err *err) {
    for (size_t i = 0; i < entry->candidates.len; i++)
        if (!candidate_examine(resolver, entry, i, err))
            return false;
    return true;
}

bool choose_candidate(WheelResolver *resolver, Entry *entry, Set allowed, size_t *out, Err *err) {
    if (!candidate_examine(resolver, entry, set_next(allowed, 0), err))
        return false;
    Taste taste = taste_for(resolver, entry, allowed);
    Reluctance best_possible = entry->kept || entry->provided ? KEPT : GLADLY;
    for (;;) {
        Reluctance least = UNUSABLE;
        *out = set_next(allowed, 0);
        for (size_t i = *out; i != SET_NONE && least > best_possible;
             i = set_next(allowed, i + 1)) {
            if (!candidate_examine(resolver, entry, i, err))
                return false;
            Reluctance own = reluctance(&taste, &entry->candidates.items[i]);
            bool tells_more = least == UNUSABLE && entry->candidates.items[i].failure &&
                              !entry->candidates.items[*out].failure;
            if (own < least || tells_more) {
                least = own;
                *out = i;
            }
        }
        WheelCandidate *best = &entry->candidates.items[*out];
        if (best->origin != FROM_SOURCE)
            return true;
        if (least == UNUSABLE)
            return examine_all(resolver, entry, err);
        if (!build(resolver, entry, best, err))
            return false;
    }
}
