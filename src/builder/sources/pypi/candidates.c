#include "builder/sources/pypi/filename.h"
#include "builder/sources/pypi/metadata.h"
#include "builder/sources/pypi/resolver.h"
#include "core/base/text.h"

#define VERSIONS_LISTED 8

static bool conda_versions(const WheelResolver *resolver, const char *name, TextList *out,
                           Err *err) {
    const WheelProblem *problem = resolver->problem;
    return !problem->conda_versions || problem->conda_versions(problem->self, name, out, err);
}

static bool add_provided(WheelResolver *resolver, Entry *entry, Err *err) {
    const CondaProject *provided = entry->provided;
    WheelCandidate current = {.origin = FROM_PROVIDED};
    TextList others = {0};
    current.text = metadata_value(resolver->arena, provided->metadata, "Version");
    if (!version_parse(str_from(current.text), &current.version)) {
        current.text = "0";
        version_parse(STR("0"), &current.version);
    }
    VEC_PUSH(resolver->arena, &entry->candidates, current);
    if (!conda_versions(resolver, provided->conda_name, &others, err))
        return false;
    for (size_t i = 0; i < others.len; i++) {
        WheelCandidate other = {
            .origin = FROM_CONDA, .text = others.items[i], .conda_name = provided->conda_name};
        if (version_parse(str_from(other.text), &other.version))
            VEC_PUSH(resolver->arena, &entry->candidates, other);
    }
    return true;
}

static bool add_direct(WheelResolver *resolver, Entry *entry, Err *err) {
    FileName name;
    if (!filename_parse(resolver->arena, entry->direct->file.name, entry->name, &name)) {
        err_set(err, ERR_INPUT, "the name of %s has no valid version", entry->direct->file.name);
        return err_hint(err, "give the file its original name");
    }
    VEC_PUSH(resolver->arena, &entry->candidates,
             (WheelCandidate){.origin = FROM_WHEEL,
                              .version = name.version,
                              .text = str_copy(resolver->arena, name.version.text),
                              .wheel = entry->direct});
    return true;
}

static bool find_conda_offer(const WheelResolver *resolver, const char *project, CondaOffer *out,
                             Err *err) {
    const char *names[] = {project, str_replace(resolver->arena, str_from(project), "-", "_")};
    for (size_t i = 0; i < COUNT(names) && out->versions.len == 0; i++) {
        out->name = names[i];
        if (!conda_versions(resolver, out->name, &out->versions, err))
            return false;
    }
    return true;
}

static void take_from_conda(const CondaOffer *offer, WheelCandidate *candidate) {
    for (size_t i = 0; i < offer->versions.len; i++) {
        Version version;
        if (version_parse(str_from(offer->versions.items[i]), &version) &&
            version_compare(&version, &candidate->version) == 0) {
            candidate->origin = FROM_CONDA;
            candidate->conda_name = offer->name;
            candidate->text = offer->versions.items[i];
        }
    }
}

bool candidate_examine(WheelResolver *resolver, Entry *entry, size_t index, Err *err) {
    WheelCandidate *candidate = &entry->candidates.items[index];
    if (candidate->origin != NOT_EXAMINED)
        return true;
    const Project *project = &entry->project;
    const ProjectRelease *release =
        project_release(project, (size_t)(candidate->release - project->releases.items));
    candidate->origin = release->wheel.file ? FROM_WHEEL : FROM_SOURCE;
    candidate->text = release->text;
    /* conda's package of that name is not the private project, and has none of the hashes. */
    if (release->wheel.file || entry->rules.hashes.len > 0 ||
        !text_equal(release->source.listing->source, SOURCE_MAIN_INDEX))
        return true;
    if (!entry->conda.name && !find_conda_offer(resolver, entry->name, &entry->conda, err))
        return false;
    take_from_conda(&entry->conda, candidate);
    return true;
}

static void add_releases(WheelResolver *resolver, Entry *entry) {
    entry->candidates.cap = entry->project.releases.len;
    entry->candidates.items = ARENA_NEW(resolver->arena, WheelCandidate, entry->candidates.cap);
    for (size_t i = 0; i < entry->project.releases.len; i++) {
        const ProjectRelease *release = &entry->project.releases.items[i];
        if (project_offers(&entry->project, i))
            VEC_PUSH(resolver->arena, &entry->candidates,
                     (WheelCandidate){.origin = NOT_EXAMINED,
                                      .version = release->version,
                                      .text = release->text,
                                      .release = release});
    }
}

bool candidates_load(WheelResolver *resolver, const PackageRequirements *requirements, Err *err) {
    if (!prefetch(resolver, requirements, err))
        return false;
    for (size_t i = 0; i < requirements->len; i++) {
        Entry *entry = entry_for(resolver, requirements->items[i].name);
        if (entry->listed)
            continue;
        if (!entry->provided && !entry->direct)
            add_releases(resolver, entry);
        else if (!(entry->provided ? add_provided : add_direct)(resolver, entry, err))
            return false;
        entry->listed = true;
    }
    return true;
}

static const char *indexes_shown(Arena *arena, const Project *project) {
    TextList shown = {0};
    for (size_t i = 0; i < project->asked.len; i++)
        list_add(arena, &shown, index_shown(arena, project->asked.items[i]->index));
    return shown.len > 0 ? list_join(arena, &shown, ", ") : NULL;
}

static const char *explain_unknown_project(WheelResolver *resolver, const Project *project) {
    const char *name = project->name, *asked = indexes_shown(resolver->arena, project);
    const TextList *known = &resolver->problem->known_names;
    const char *near = text_suggest(str_from(name), known->items, known->len);
    if (resolver->context->network.no_index)
        return N_("but no find-links has that package, and the index is turned off");
    if (near && !text_equal(near, name))
        return msg_format(resolver->arena, "but no index has that package; did you mean '%s'?",
                          near);
    return msg_format(resolver->arena, "but there is no such package at %s",
                      asked ? asked : N_("the find-links"));
}

static const char *explain_provided(Arena *arena, const Entry *entry) {
    TextList others = {0};
    for (size_t i = 1; i < MIN(entry->candidates.len, VERSIONS_LISTED + 1); i++)
        list_add(arena, &others, entry->candidates.items[i].text);
    return msg_format(
        arena, "but conda's package '%s' is fixed at %s%s, and conda can change it to %s%s",
        entry->provided->conda_name, entry->candidates.items[0].text,
        entry->provided->asked_by ? msg_format(arena, " (%s)", entry->provided->asked_by) : "",
        others.len ? msg_join(arena, &others, ", ") : N_("no other version"),
        entry->candidates.len > VERSIONS_LISTED + 1 ? N_(" or older") : "");
}

static const char *explain_no_release(Arena *arena, const Project *project, const Version *named) {
    TextList variants = {0};
    for (size_t i = 0; i < project->releases.len; i++) {
        Version version = project->releases.items[i].version;
        version.local = named->local;
        if (named->local.len > 0 && version_compare(&version, named) == 0)
            list_add(arena, &variants, project->releases.items[i].text);
    }
    if (variants.len > 0)
        return msg_format(arena,
                          "but that release is there only as %s; its variant may have an index of "
                          "its own, which you can name with --extra-index-url",
                          msg_join(arena, &variants, ", "));
    const char *asked = indexes_shown(arena, project);
    return msg_format(arena, "but there is no such release%s%s%s",
                      project_nearest(arena, project, named),
                      asked ? N_("; the list of releases is from ") : "", asked ? asked : "");
}

const char *candidates_explain_none(WheelResolver *resolver, const Entry *entry,
                                    const Requirement *requirement) {
    Arena *arena = resolver->arena;
    const Project *project = &entry->project;
    const Specifier *specifier = &requirement->specifier;
    if (entry->provided)
        return explain_provided(arena, entry);
    if (entry->direct)
        return msg_format(arena, "but its address gives %s", entry->candidates.items[0].text);
    if (project->releases.len == 0)
        return explain_unknown_project(resolver, project);
    for (size_t i = 0; i < project->releases.len; i++) {
        if (!specifier_admits(specifier, &project->releases.items[i].version))
            continue;
        const ProjectRelease *release = project_release(project, i);
        return msg_format(arena, "but %s %s%s", release->text,
                          release_obstacle(arena, release, &resolver->problem->python),
                          project_nearest(arena, project, &release->version));
    }
    return explain_no_release(arena, project, &specifier->items[0].version);
}
