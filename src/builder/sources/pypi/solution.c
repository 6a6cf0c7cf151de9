#include "builder/sources/pypi/artifact.h"
#include "builder/sources/pypi/metadata.h"
#include "builder/sources/pypi/resolver.h"

#define PARALLEL_MEASURES 6

typedef struct {
    const Entry *entry;
    WheelCandidate *candidate;
} Choice;

typedef struct {
    WheelResolver *resolver;
    VEC(Choice) choices;
} Choices;

static const char *needed_by(Arena *arena, const Entry *entry) {
    TextList names = {0};
    for (size_t i = 0; i < entry->demands.len; i++) {
        const Demand *demand = &entry->demands.items[i];
        const Node *owner = demand->owner ? demand->owner->data : NULL;
        if (demand->origin && !demand->only_limits)
            list_add_once(arena, &names, demand->origin);
        else if (owner && demand_is_active(demand))
            list_add_once(arena, &names,
                          str_format(arena, "%s %s", demand->owner->name,
                                     owner->entry->candidates.items[demand->owner_candidate].text));
    }
    return msg_join(arena, &names, " and ");
}

static const char *obstacle_of(const WheelResolver *resolver, const ProjectRelease *release) {
    return release ? release_obstacle(resolver->arena, release, &resolver->problem->python) : NULL;
}

/* What follows the obstacle of a source release. */
static const char *ways_tried(Arena *arena, const Entry *entry, const WheelCandidate *candidate) {
    return msg_format(arena, "%s%s%s", project_nearest(arena, &entry->project, &candidate->version),
                      candidate->failure ? N_("; building it failed: ") : "",
                      candidate->failure ? candidate->failure : "");
}

static bool check_none_is_source(const Choices *all, Err *err) {
    TextList lines = {0};
    Arena *arena = all->resolver->arena;
    for (size_t i = 0; i < all->choices.len; i++) {
        Choice choice = all->choices.items[i];
        if (choice.candidate->origin == FROM_SOURCE)
            list_add(arena, &lines,
                     msg_format(arena, "%s %s %s (needed by %s)%s", choice.entry->name,
                                choice.candidate->text,
                                obstacle_of(all->resolver, choice.candidate->release),
                                needed_by(arena, choice.entry),
                                ways_tried(arena, choice.entry, choice.candidate)));
    }
    if (lines.len == 0)
        return true;
    err_set(err, ERR_UNFIT, "these packages have no wheel for the target:\n  %s",
            msg_join(arena, &lines, "\n  "));
    return err_hint(
        err,
        "%sask for a version that has a wheel or a conda-forge package, or run `pip wheel` on a "
        "machine like the target and name its folder with --find-links",
        all->resolver->problem->policy.no_build ? N_("allow building, ") : "");
}

static bool meets_active_demands(const Entry *entry, const Version *version) {
    for (size_t i = 0; i < entry->demands.len; i++)
        if (demand_is_active(&entry->demands.items[i]) &&
            !specifier_admits(&entry->demands.items[i].requirement->specifier, version))
            return false;
    return true;
}

/* A release that pip would have taken, but that cannot be bundled for this target. */
static const ProjectRelease *find_passed_over(Choice choice) {
    const Entry *entry = choice.entry;
    const ProjectRelease *chosen = choice.candidate->release;
    for (size_t i = 0; chosen && &entry->project.releases.items[i] != chosen; i++) {
        const ProjectRelease *release = project_release(&entry->project, i);
        if (!release->wheel.file &&
            (release->needs_glibc || (release->source.file && !release->source.file->yanked)) &&
            !version_is_prerelease(&release->version) &&
            meets_active_demands(entry, &release->version))
            return release;
    }
    return NULL;
}

static void note_unknown_extras(Arena *arena, Choice choice, TextList *notes) {
    TextList offered = metadata_values(arena, choice.candidate->wheel->metadata, "Provides-Extra");
    for (size_t i = 0; i < offered.len; i++)
        offered.items[i] = project_name(arena, str_from(offered.items[i]));
    for (size_t i = 0; i < choice.entry->demands.len; i++) {
        const Demand *demand = &choice.entry->demands.items[i];
        for (size_t k = 0; demand->origin && k < demand->requirement->extras.len; k++) {
            const char *extra = demand->requirement->extras.items[k];
            if (!list_has(&offered, extra) && !str_has(choice.candidate->wheel->metadata,
                                                       str_format(arena, "extra == '%s'", extra)))
                list_add_once(arena, notes,
                              msg_format(arena, "%s %s has no extra '%s'", choice.entry->name,
                                         choice.candidate->text, extra));
        }
    }
}

static void add_notes(WheelResolver *resolver, Choice choice, TextList *notes) {
    Arena *arena = resolver->arena;
    const char *label = str_format(arena, "%s %s", choice.entry->name, choice.candidate->text);
    const VersionCap *cap = choice.entry->broke_cap;
    const Artifact *wheel = choice.candidate->wheel;
    const ProjectRelease *release = choice.candidate->release;
    if (cap)
        list_add(arena, notes,
                 msg_format(arena, "%s is outside the catalog's limit %s, so it may not work: %s",
                            label, cap->requirement, cap->reason));
    if (choice.entry->overrides.len > 0)
        list_add(arena, notes,
                 msg_format(arena,
                            "%s is chosen by an override, so `pip check` may report a conflict",
                            label));
    if (!wheel && choice.entry->rules.hashes.len > 0)
        list_add(arena, notes,
                 msg_format(arena, "%s is conda's package, and not the file with the listed hash",
                            label));
    else if (!wheel && choice.entry->rules.index)
        list_add(
            arena, notes,
            msg_format(arena,
                       "%s is conda's package, and not that of the index which is named for it",
                       label));
    if (!wheel)
        return;
    if (wheel->built)
        list_add(arena, notes,
                 msg_format(arena, "%s was built from source%s", label,
                            wheel->lacks_compiled_parts
                                ? N_(", without its optional compiled parts")
                                : ""));
    if (release && release->replaces_source)
        list_add(arena, notes,
                 msg_format(arena, "%s replaces the locked source of %s", wheel->file.name, label));
    if (candidate_is_yanked(choice.candidate))
        list_add(arena, notes, msg_format(arena, "%s was yanked by its authors", label));
    const ProjectRelease *newer = find_passed_over(choice);
    if (newer)
        list_add(arena, notes,
                 msg_format(arena, "took %s, because %s %s%s", label, newer->text,
                            obstacle_of(resolver, newer),
                            choice.entry->build_failed ? N_(", and building failed") : ""));
    note_unknown_extras(arena, choice, notes);
}

static bool is_undated(Choice choice) {
    const ProjectRelease *release = choice.candidate->release;
    ReleaseFile taken = !release              ? (ReleaseFile){0}
                        : release->wheel.file ? release->wheel
                                              : release->source;
    return taken.file && !taken.file->upload_time &&
           !text_equal(taken.listing->source, SOURCE_FIND_LINKS);
}

static bool add_summaries(const Choices *all, TextList *notes, Err *err) {
    const WheelResolver *resolver = all->resolver;
    const Policy *policy = &resolver->problem->policy;
    Arena *arena = resolver->arena;
    TextList capped = {0}, undated = {0}, unhashed = {0};
    for (size_t i = 0; i < all->choices.len; i++) {
        Choice choice = all->choices.items[i];
        const Entry *entry = choice.entry;
        for (size_t k = 0; k < entry->demands.len; k++)
            if (!entry->demands.items[k].owner && !entry->demands.items[k].origin)
                list_add(arena, &capped, entry->demands.items[k].requirement->text);
        if (policy->exclude_newer && is_undated(choice))
            list_add(arena, &undated, entry->name);
        if ((resolver->has_hashes || policy->require_hashes) && choice.candidate->wheel &&
            file_rules_hashes(&entry->rules, choice.candidate->wheel).len == 0 &&
            (policy->require_hashes ||
             !(entry->direct && entry->direct->built && entry->rules.from_lock)))
            list_add(arena, &unhashed, entry->name);
    }
    msg_add_listing(arena, notes, "limited to %s, since other releases do not work with this stack",
                    &capped);
    msg_add_listing(arena, notes,
                    "the index gives no upload times for %s, so exclude-newer did not apply there",
                    &undated);
    msg_add_listing(arena, notes, "no hash was listed for %s", &unhashed);
    if (!policy->require_hashes || unhashed.len == 0)
        return true;
    err_set(err, ERR_INPUT, "--require-hashes is on, and no hash is listed for %s",
            msg_join(arena, &unhashed, ", "));
    return err_hint(err, "pin each of them with its hash, or remove that option");
}

static bool measure(void *self, size_t index, Err *err) {
    const Choices *all = self;
    Choice choice = all->choices.items[index];
    Artifact *wheel = choice.candidate->wheel;
    if (!wheel || wheel->built)
        return true;
    TextList hashes = file_rules_hashes(&choice.entry->rules, wheel);
    return artifact_measure(all->resolver->context, wheel, err) &&
           ((choice.candidate->release && choice.candidate->release->replaces_source) ||
            artifact_check_hash(all->resolver->context, wheel, &hashes, err));
}

static LockedPackage lock_entry_for(Arena *arena, Choice choice) {
    const Artifact *wheel = choice.candidate->wheel;
    WheelName name;
    wheel_name_parse(str_from(wheel->file.name), &name);
    return (LockedPackage){.kind = PACKAGE_WHEEL,
                           .name = choice.entry->name,
                           .version = choice.candidate->text,
                           .file = wheel->file.name,
                           .size = wheel->file.size,
                           .sha256 = wheel->file.sha256,
                           .source = wheel->source,
                           .license = metadata_license(arena, wheel->metadata),
                           .glibc = wheel->glibc ? wheel->glibc : wheel_glibc(arena, &name),
                           .address = wheel->address,
                           .built = wheel->built,
                           .url = wheel->url};
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const Choice *)a)->entry->name, ((const Choice *)b)->entry->name);
}

static Choices list_choices(WheelResolver *resolver) {
    Arena *arena = resolver->arena;
    Choices all = {.resolver = resolver};
    for (size_t i = 0; i < resolver->entries.len; i++) {
        Entry *entry = resolver->entries.items[i];
        size_t chosen = entry->package ? solver_chosen(entry->package) : SET_NONE;
        if (chosen != SET_NONE)
            VEC_PUSH(arena, &all.choices, (Choice){entry, &entry->candidates.items[chosen]});
    }
    VEC_SORT(&all.choices, by_name);
    return all;
}

static bool is_pinned(const Entry *entry, bool by_user) {
    for (size_t i = 0; i < entry->demands.len; i++) {
        const Demand *demand = &entry->demands.items[i];
        if (demand_is_active(demand) && (demand->origin || !by_user) &&
            specifier_pin(&demand->requirement->specifier))
            return true;
    }
    return false;
}

static bool is_for_other_targets(const WheelCandidate *candidate) {
    return candidate->origin == FROM_SOURCE && candidate->release->has_compiled_wheel;
}

/* Its project does publish wheels, so an earlier release of whatever needs it may do. */
static void veto_other_targets(WheelResolver *resolver, Choice choice) {
    Arena *arena = resolver->arena;
    const Entry *entry = choice.entry;
    for (size_t i = 0; i < entry->candidates.len; i++) {
        WheelCandidate *other = &entry->candidates.items[i];
        if (is_for_other_targets(other))
            other->veto = msg_format(arena, "%s%s", obstacle_of(resolver, other->release),
                                     ways_tried(arena, entry, other));
    }
    resolver->went_back = true;
    list_add(arena, &resolver->notes,
             msg_format(arena, "used an older release instead of %s, because %s %s %s",
                        needed_by(arena, entry), entry->name, choice.candidate->text,
                        obstacle_of(resolver, choice.candidate->release)));
}

bool solution_veto(WheelResolver *resolver) {
    Choices all = list_choices(resolver);
    bool vetoed = false;
    for (size_t i = 0; i < all.choices.len; i++) {
        const Entry *entry = all.choices.items[i].entry;
        WheelCandidate *chosen = all.choices.items[i].candidate;
        if (candidate_is_yanked(chosen) && !is_pinned(entry, false) &&
            !candidate_is_kept(entry, &chosen->version))
            chosen->veto = N_("was yanked");
        else if (is_for_other_targets(chosen) && !is_pinned(entry, true))
            veto_other_targets(resolver, all.choices.items[i]);
        vetoed = vetoed || chosen->veto;
    }
    return vetoed;
}

bool solution_collect(WheelResolver *resolver, WheelSolution *out, Err *err) {
    Arena *arena = resolver->arena;
    Choices all = list_choices(resolver);
    out->notes = resolver->notes;
    if (resolver->wanted.len == 0 && resolver->problem->requirements.len > 0)
        list_add(arena, &out->notes,
                 msg_format(arena,
                            "no wheel is bundled, because no requirement's marker applies to %s",
                            python_label(arena, &resolver->problem->python)));
    for (size_t i = 0; i < all.choices.len; i++) {
        const WheelCandidate *candidate = all.choices.items[i].candidate;
        if (candidate->origin == FROM_CONDA)
            VEC_PUSH(arena, &out->handovers,
                     (CondaHandover){.conda_name = candidate->conda_name,
                                     .version = candidate->text,
                                     .needed_by = needed_by(arena, all.choices.items[i].entry),
                                     .obstacle = obstacle_of(resolver, candidate->release)});
    }
    if (out->handovers.len > 0)
        return true;
    if (!check_none_is_source(&all, err) || !add_summaries(&all, &out->notes, err) ||
        !os_parallel(all.choices.len, PARALLEL_MEASURES, measure, &all, err))
        return false;
    for (size_t i = 0; i < all.choices.len; i++) {
        const Artifact *wheel = all.choices.items[i].candidate->wheel;
        add_notes(resolver, all.choices.items[i], &out->notes);
        const FileRules *rules = &all.choices.items[i].entry->rules;
        out->passed_over_hash |= !wheel && (rules->hashes.len > 0 || rules->index);
        if (!wheel)
            continue;
        TextList python = metadata_values(arena, wheel->metadata, "Requires-Python");
        list_add_all(arena, &out->requires_python, &python);
        VEC_PUSH(arena, &out->packages, lock_entry_for(arena, all.choices.items[i]));
    }
    return true;
}
