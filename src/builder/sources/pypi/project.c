#include "builder/sources/pypi/project.h"

#include "builder/sources/pypi/filename.h"
#include "core/base/dotted.h"
#include "core/base/url.h"

/* One file of a release. */
typedef struct {
    FileName name;
    ReleaseFile listed;
    size_t place;
    uint64_t rank;
} Offer;

typedef struct {
    Version version;
    FileRun run;
} VersionRun;

typedef VEC(VersionRun *) VersionRuns;

typedef struct {
    const Project *project;
    const char *last_requires; /* neighbours mostly have the same Requires-Python */
    bool last_admitted;
} FileFilter;

bool python_is_admitted(const Python *python, const char *requires_python) {
    AUTO(arena_free) Arena scratch = {0};
    Specifier specifier;
    Version version;
    return !specifier_parse(&scratch, str_from(requires_python), &specifier) ||
           !version_parse(str_from(python->version), &version) ||
           specifier_admits(&specifier, &version);
}

static int compare_build_tags(Str a, Str b) {
    Str a_number = str_take_while(&a, is_digit), b_number = str_take_while(&b, is_digit);
    int order = str_compare_digits(a_number, b_number);
    return order ? order : str_compare(a, b);
}

/* All releases of a lower tier go first. */
static size_t tier_of(const Listing *listing) {
    return listing->index ? listing->index->priority : 0;
}

static int newest_first(const void *a, const void *b) {
    const VersionRun *left = *(const VersionRun *const *)a, *right = *(const VersionRun *const *)b;
    int order = COMPARE(tier_of(left->run.listing), tier_of(right->run.listing));
    order = order ? order : version_compare(&right->version, &left->version);
    order = order ? order : COMPARE(left->run.place, right->run.place);
    return order ? order : COMPARE(left->run.files, right->run.files);
}

static int best_first(const void *a, const void *b) {
    const Offer *left = a, *right = b;
    int order = COMPARE(tier_of(left->listed.listing), tier_of(right->listed.listing));
    order = order ? order : COMPARE(left->listed.file->yanked, right->listed.file->yanked);
    order = order ? order : COMPARE(left->rank, right->rank);
    order = order ? order : compare_build_tags(right->name.wheel.build, left->name.wheel.build);
    order = order ? order : COMPARE(left->place, right->place);
    return order ? order : strcmp(left->listed.file->name, right->listed.file->name);
}

static void note_glibc(Arena *arena, const WheelName *wheel, Python python,
                       ProjectRelease *release) {
    python.glibc = wheel_glibc(arena, wheel);
    if (python.glibc && wheel_rank(wheel, &python) != WHEEL_UNFIT &&
        (!release->needs_glibc || dotted_compare(python.glibc, release->needs_glibc) < 0))
        release->needs_glibc = python.glibc;
}

static void note_python(Arena *arena, const WheelName *wheel, Python python,
                        ProjectRelease *release) {
    Str minor = wheel->python;
    if (!str_eat(&minor, "cp3") || !str_all(minor, is_digit))
        return;
    python.version = str_format(arena, "3.%.*s", STR_ARG(minor));
    if (dotted_compare(python.version, release->other_python) > 0 &&
        wheel_rank(wheel, &python) != WHEEL_UNFIT)
        release->other_python = python.version;
}

static bool is_admitted(FileFilter *filter, const char *requires_python) {
    if (requires_python && !text_equal(requires_python, filter->last_requires)) {
        filter->last_requires = requires_python;
        filter->last_admitted = python_is_admitted(filter->project->python, requires_python);
    }
    return !requires_python || filter->last_admitted;
}

static void add_offer(FileFilter *filter, const Offer *offer, ProjectRelease *release,
                      ReleaseFile *stand_in) {
    const Project *project = filter->project;
    const PageFile *file = offer->listed.file;
    bool is_wheel = offer->name.is_wheel, fits = offer->rank != WHEEL_UNFIT;
    HashState hash =
        file_rules_judge(project->rules, offer->listed.listing, file, fits || !is_wheel);
    if (hash == HASH_LISTED)
        release->listed = file->name;
    if (project->rules->exclude_newer && file->upload_time > project->rules->exclude_newer) {
        release->too_new = true;
    } else if (!is_admitted(filter, file->requires_python)) {
        release->needs_python =
            release->needs_python ? release->needs_python : file->requires_python;
    } else if (hash == HASH_UNLISTED) {
        if (!release->unlisted && (fits || !is_wheel))
            release->unlisted = file->name;
        if (fits && !stand_in->file && text_equal(offer->listed.listing->source, SOURCE_FIND_LINKS))
            *stand_in = offer->listed;
    } else if (fits) {
        release->wheel = offer->listed;
    } else if (is_wheel) {
        release->has_any_wheel = true;
        release->has_compiled_wheel =
            release->has_compiled_wheel || !str_is(offer->name.wheel.platform, "any");
        note_glibc(project->arena, &offer->name.wheel, *project->python, release);
        note_python(project->arena, &offer->name.wheel, *project->python, release);
    } else if (!release->source.file) {
        release->source = offer->listed;
    }
}

static bool read_offer(Arena *arena, const Project *project, const FileRun *run, size_t index,
                       Offer *out) {
    *out = (Offer){.listed = {run->listing, &run->files[index]}, .place = run->place};
    if (!filename_parse(arena, out->listed.file->name, project->name, &out->name))
        return false;
    out->rank = out->name.is_wheel ? wheel_rank(&out->name.wheel, project->python) : WHEEL_UNFIT;
    return true;
}

const ProjectRelease *project_release(const Project *project, size_t index) {
    ProjectRelease *release = &project->releases.items[index];
    if (release->examined)
        return release;
    AUTO(arena_free) Arena scratch = {0};
    FileFilter filter = {.project = project};
    ReleaseFile stand_in = {0};
    VEC(Offer) offers = {0};
    Offer offer;
    for (const FileRun *run = release->runs; run != release->runs + release->run_count; run++)
        for (size_t i = 0; i < run->count; i++)
            if (read_offer(&scratch, project, run, i, &offer))
                VEC_PUSH(&scratch, &offers, offer);
    VEC_SORT(&offers, best_first);
    if (offers.len > 0) /* files may spell the version differently */
        release->text = str_copy(project->arena, offers.items[0].name.version.text);
    for (size_t i = 0; i < offers.len && !release->wheel.file; i++)
        add_offer(&filter, &offers.items[i], release, &stand_in);
    release->replaces_source = !release->wheel.file && stand_in.file && project->rules->from_lock;
    release->wheel = release->replaces_source ? stand_in : release->wheel;
    release->examined = true;
    return release;
}

/* Pages mostly list the source last, and it suits every target. */
bool project_offers(const Project *project, size_t index) {
    AUTO(arena_free) Arena scratch = {0};
    const ProjectRelease *release = &project->releases.items[index];
    const FileRun *run = &release->runs[release->run_count - 1];
    ProjectRelease sample = {0};
    Offer last;
    /* Judging a file with no listed hash may mean reading it, which is not to be done twice. */
    if (read_offer(&scratch, project, run, run->count - 1, &last) && last.listed.file->has_sha256)
        add_offer(&(FileFilter){.project = project}, &last, &sample, &(ReleaseFile){0});
    if (sample.wheel.file || sample.source.file)
        return true;
    release = project_release(project, index);
    return release->wheel.file || release->source.file;
}

/* A wheel whose name starts as the one before it has the same version, and is not parsed. */
static void add_runs(Arena *arena, const Listing *listing, size_t place, const char *project,
                     VersionRuns *runs) {
    const Page *page = &listing->page;
    Str start = {0};
    for (const PageFile *file = page->files.items; file != VEC_END(&page->files); file++) {
        FileName name;
        Str text = str_from(file->name);
        if (start.len > 0 && str_equal(str_head(text, start.len), start) &&
            str_ends(text, ".whl")) {
            runs->items[runs->len - 1]->run.count++;
            continue;
        }
        start.len = 0;
        if (!filename_parse(arena, file->name, project, &name))
            continue;
        if (name.is_wheel)
            start = str_head(text, name.wheel.name.len + 1 + name.wheel.version.len + 1);
        VEC_PUSH(arena, runs, ARENA_NEW(arena, VersionRun, 1));
        *runs->items[runs->len - 1] = (VersionRun){name.version, {listing, file, 1, place}};
    }
}

static void collect_releases(const Listings *listings, Project *project) {
    AUTO(arena_free) Arena scratch = {0};
    VersionRuns runs = {0};
    for (size_t place = 0; place < listings->len; place++)
        add_runs(&scratch, listings->items[place], place, project->name, &runs);
    VEC_SORT(&runs, newest_first);
    FileRun *kept = ARENA_NEW(project->arena, FileRun, runs.len);
    ProjectRelease *release = NULL;
    project->releases.items = ARENA_NEW(project->arena, ProjectRelease, runs.len);
    project->releases.len = 0;
    for (size_t i = 0; i < runs.len; i++) {
        kept[i] = runs.items[i]->run;
        if (!release || version_compare(&runs.items[i]->version, &release->version) != 0) {
            release = &project->releases.items[project->releases.len++];
            release->text = str_copy(project->arena, runs.items[i]->version.text);
            release->runs = &kept[i];
            version_parse(str_from(release->text), &release->version);
        }
        release->run_count++;
    }
}

static const Listing *listing_of_links(Arena *arena, const TextList *links, bool local) {
    Listing *listing = ARENA_NEW(arena, Listing, 1);
    listing->source = SOURCE_DIRECT;
    for (size_t i = 0; i < links->len; i++) {
        if (url_is_file(links->items[i]) == local) {
            listing->page.base = links->items[i];
            page_add_link(arena, &listing->page, (PageFile){.link = links->items[i]});
        }
    }
    return listing;
}

static bool has_file_to_take(const Project *project) {
    for (size_t i = 0; i < project->releases.len; i++)
        if (project_offers(project, i))
            return true;
    return false;
}

static void gather(const Finder *finder, const Listings *indexes, Project *project) {
    Arena *arena = project->arena;
    const FileRules *rules = project->rules;
    Listings listings = {0};
    VEC_PUSH(arena, &listings, listing_of_links(arena, &rules->links, true));
    for (size_t i = 0; i < finder->links.len && (!rules->index || rules->hashes.len > 0); i++)
        VEC_PUSH(arena, &listings, finder->links.items[i]);
    for (size_t i = 0; i < indexes->len; i++)
        VEC_PUSH(arena, &listings, indexes->items[i]);
    VEC_PUSH(arena, &listings, listing_of_links(arena, &rules->links, false));
    collect_releases(&listings, project);
}

/* Another tool's lock names a place of its own. A mirror that was set up here goes first, but only
 * where a hash shows that it has the same file. */
static bool asks_own_indexes(const Network *network, const FileRules *rules) {
    const Remotes *indexes = &network->indexes.remotes;
    bool is_elsewhere = rules->index != NULL;
    for (size_t i = 0; i < rules->links.len; i++)
        is_elsewhere |= !url_is_file(rules->links.items[i]);
    if (!is_elsewhere)
        return rules->links.len == 0;
    return rules->hashes.len > 0 && indexes->len > 0 && !indexes->items[0].is_default;
}

bool project_load(Arena *arena, Finder *finder, const Python *python, const char *name,
                  const FileRules *rules, Project *out, Err *err) {
    const Network *network = &finder->context->network;
    *out = (Project){.arena = arena, .name = name, .python = python, .rules = rules};
    Listings indexes = {0};
    /* A hash leaves no room for a namesake, so then every index may have the file. */
    IndexStrategy strategy =
        rules->from_lock && rules->hashes.len > 0 ? INDEXES_MERGED : network->strategy;
    if (asks_own_indexes(network, rules) &&
        !finder_ask_indexes(arena, finder, strategy, name, &indexes, err))
        return false;
    gather(finder, &indexes, out);
    if (rules->index && !has_file_to_take(out)) {
        if (!finder_ask_pinned(arena, finder, rules->index, name, &indexes, err))
            return false;
        gather(finder, &indexes, out);
    }
    out->asked = indexes;
    return out->releases.len > 0 || listings_check_not_forbidden(&indexes, name, err);
}

const char *release_obstacle(Arena *arena, const ProjectRelease *release, const Python *python) {
    bool has_files = release->source.file || release->has_any_wheel;
    if (release->unlisted && !release->source.file)
        return release->listed
                   ? msg_format(arena,
                                "needs the file %s, and the hash that is listed belongs to %s",
                                release->unlisted, release->listed)
                   : msg_format(arena, "has the file %s, whose hash is none of those listed",
                                release->unlisted);
    if (release->needs_glibc)
        return msg_format(arena, "needs glibc %s (use --glibc %s if the target has it)",
                          release->needs_glibc, release->needs_glibc);
    if (release->too_new && !has_files)
        return N_("was uploaded after the date in exclude-newer");
    if (release->needs_python && !has_files)
        return msg_format(arena, "needs Python %s", release->needs_python);
    if (!release->has_any_wheel)
        return release->unlisted ? N_("has a hash only for its source")
                                 : N_("is published only as source");
    const char *other = release->other_python;
    return msg_format(arena, "has no wheel for %s%s", python_label(arena, python),
                      other ? msg_format(arena, " (it has one for Python %s)", other) : "");
}

const char *project_nearest(Arena *arena, const Project *project, const Version *version) {
    const ProjectRelease *older = NULL, *newer = NULL;
    for (size_t i = 0; i < project->releases.len && !older; i++) {
        const ProjectRelease *release = project_release(project, i);
        if (release->wheel.file && !release->wheel.file->yanked &&
            !version_is_prerelease(&release->version))
            *(version_compare(&release->version, version) > 0 ? &newer : &older) = release;
    }
    if (older && newer)
        return msg_format(arena, "; the nearest releases with a wheel for the target are %s and %s",
                          older->text, newer->text);
    if (older || newer)
        return msg_format(arena, "; the nearest release with a wheel for the target is %s",
                          (older ? older : newer)->text);
    return "";
}

Artifact *listed_artifact(Finder *finder, ReleaseFile listed, const Python *python) {
    AUTO(arena_free) Arena scratch = {0};
    const char *url = page_file_url(&scratch, &listed.listing->page, listed.file);
    Artifact *artifact = finder_artifact(
        finder, str_format(&scratch, "%s %s", dotted_series(&scratch, python->version),
                           url ? url : listed.file->name));
    if (!artifact->file.name) {
        artifact->file = *listed.file;
        artifact->file.name = str_copy(artifact->arena, str_from(listed.file->name));
        artifact->file.link = str_copy(artifact->arena, str_from(listed.file->link));
        artifact->url = url ? str_copy(artifact->arena, str_from(url)) : NULL;
        artifact->source = listed.listing->source;
        if (url && text_equal(artifact->source, SOURCE_DIRECT))
            artifact->address = url_public(artifact->arena, url);
    }
    return artifact;
}
