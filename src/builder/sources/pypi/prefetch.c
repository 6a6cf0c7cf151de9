#include "builder/sources/pypi/artifact.h"
#include "builder/sources/pypi/resolver.h"

#define PARALLEL_REQUESTS 12
/* After this many releases of one project, it is likely that many more will be tried. */
#define READ_SINGLY 4
#define OLDER_MAX 96

typedef struct {
    Entry *entry;
    const Requirement *requirement;
    Arena *arena; /* of its own, since it is filled on another thread */
    Artifact *guess;
} Load;

typedef struct {
    const WheelResolver *resolver;
    VEC(Load) loads;
} Wave;

static bool is_within_limits(const WheelResolver *resolver, const Entry *entry,
                             const Version *version) {
    for (size_t i = 0; i < entry->constraints.len; i++)
        if (!specifier_admits(&entry->constraints.items[i].requirement->specifier, version))
            return false;
    for (size_t i = 0; i < resolver->caps.len; i++)
        if (text_equal(resolver->caps.items[i].name, entry->name) &&
            !specifier_admits(&resolver->caps.items[i].specifier, version))
            return false;
    return true;
}

/* The release that the solver will most likely try first. A wrong guess costs only time. */
static const ProjectRelease *guess_release(const WheelResolver *resolver, const Load *load) {
    const Specifier *specifier = &load->requirement->specifier;
    const Entry *entry = load->entry;
    const ProjectRelease *guess = NULL;
    for (size_t i = 0; i < entry->project.releases.len && (!guess || entry->kept); i++) {
        const Version *version = &entry->project.releases.items[i].version;
        bool is_certain = candidate_is_kept(entry, version) || specifier_pin(specifier);
        bool is_likely = !guess && is_within_limits(resolver, entry, version) &&
                         (resolver->problem->policy.prereleases || !version_is_prerelease(version));
        if (!(is_certain || is_likely) || !specifier_admits(specifier, version))
            continue;
        const ProjectRelease *release = project_release(&entry->project, i);
        if (release->wheel.file && is_certain)
            return release;
        if (release->wheel.file && !release->wheel.file->yanked)
            guess = release;
    }
    return guess;
}

static bool load_project(void *self, size_t index, Err *err) {
    const Wave *wave = self;
    const WheelProblem *problem = wave->resolver->problem;
    Load *load = &wave->loads.items[index];
    Entry *entry = load->entry;
    load->guess = entry->direct;
    if (!entry->provided && !entry->direct &&
        !project_load(load->arena, problem->finder, &problem->python, entry->name, &entry->rules,
                      &entry->project, err))
        return false;
    entry->fetched = true;
    const ProjectRelease *release = guess_release(wave->resolver, load);
    if (release) {
        load->guess = listed_artifact(problem->finder, release->wheel, &problem->python);
        artifact_peek(wave->resolver->context, entry->name, load->guess);
    }
    return true;
}

static bool run_wave(WheelResolver *resolver, const PackageRequirements *requirements,
                     PackageRequirements *next, Err *err) {
    Wave wave = {.resolver = resolver};
    Map taken = {0};
    for (size_t i = 0; i < requirements->len; i++) {
        Entry *entry = entry_for(resolver, requirements->items[i].name);
        if (entry->fetched || map_get(&taken, str_from(entry->name)))
            continue;
        if (!terms_take_source(resolver, entry, requirements->items[i], err))
            return false;
        map_put(resolver->arena, &taken, str_from(entry->name), entry);
        VEC_PUSH(resolver->arena, &wave.loads,
                 (Load){.entry = entry,
                        .requirement = &requirements->items[i],
                        .arena = arena_child(resolver->arena)});
    }
    if (!os_parallel(wave.loads.len, PARALLEL_REQUESTS, load_project, &wave, err))
        return false;
    *next = (PackageRequirements){0};
    for (size_t i = 0; i < wave.loads.len; i++) {
        const Load *load = &wave.loads.items[i];
        const TextList *extras = &load->requirement->extras;
        for (size_t k = load->entry->alone; load->guess && k <= extras->len; k++)
            terms_of_metadata(resolver, load->guess->metadata, k ? extras->items[k - 1] : "", next);
    }
    return true;
}

bool prefetch(WheelResolver *resolver, const PackageRequirements *requirements, Err *err) {
    PackageRequirements next;
    Err not_needed_yet;
    if (!run_wave(resolver, requirements, &next, err))
        return false;
    while (next.len > 0 && !resolver->guessing_failed) {
        PackageRequirements likely = next;
        resolver->guessing_failed = !run_wave(resolver, &likely, &next, &not_needed_yet);
    }
    return true;
}

typedef struct {
    const WheelResolver *resolver;
    const Entry *entry;
    VEC(Artifact *) wheels;
} OlderWheels;

static bool peek_older(void *self, size_t index, Err *err) {
    const OlderWheels *older = self;
    (void)err;
    artifact_peek(older->resolver->context, older->entry->name, older->wheels.items[index]);
    return true;
}

bool prefetch_older(WheelResolver *resolver, Entry *entry, Set allowed, size_t chosen, Err *err) {
    const WheelProblem *problem = resolver->problem;
    OlderWheels older = {.resolver = resolver, .entry = entry};
    const WheelCandidate *first = &entry->candidates.items[chosen];
    if (first->origin != FROM_WHEEL || first->wheel || ++entry->releases_read <= READ_SINGLY)
        return true;
    size_t count = MIN(entry->releases_read, OLDER_MAX);
    for (size_t i = chosen; i != SET_NONE && older.wheels.len < count;
         i = set_next(allowed, i + 1)) {
        WheelCandidate *candidate = &entry->candidates.items[i];
        if (!candidate_examine(resolver, entry, i, err))
            return false;
        if (candidate->origin != FROM_WHEEL || candidate->wheel)
            continue;
        candidate->wheel =
            listed_artifact(problem->finder, candidate->release->wheel, &problem->python);
        VEC_PUSH(resolver->arena, &older.wheels, candidate->wheel);
    }
    entry->releases_read += older.wheels.len - 1;
    return os_parallel(older.wheels.len, PARALLEL_REQUESTS, peek_older, &older, err);
}
