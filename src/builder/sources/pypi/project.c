#include "builder/sources/pypi/project.h"

#include "builder/sources/pypi/filename.h"
#include "core/base/dotted.h"
#include "core/base/url.h"

/* One file that belongs to the project. */
typedef struct {
    FileName name;
    ReleaseFile listed;
    size_t place; /* of its listing, among those asked */
    size_t tier;  /* all releases of a lower one go first */
    uint64_t rank;
} Offer;

typedef struct {
    Arena *arena;
    const Python *python;
    const FileRules *rules;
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

static int newest_and_best_first(const void *a, const void *b) {
    const Offer *left = *(const Offer *const *)a, *right = *(const Offer *const *)b;
    if (left->tier != right->tier)
        return COMPARE(left->tier, right->tier);
    int order = str_equal(left->name.version.text, right->name.version.text)
                    ? 0
                    : version_compare(&right->name.version, &left->name.version);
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
        filter->last_admitted = python_is_admitted(filter->python, requires_python);
    }
    return !requires_python || filter->last_admitted;
}

static void add_offer(FileFilter *filter, const Offer *offer, ProjectRelease *release,
                      ReleaseFile *stand_in) {
    const PageFile *file = offer->listed.file;
    bool is_wheel = offer->name.is_wheel, fits = offer->rank != WHEEL_UNFIT;
    HashState hash =
        file_rules_judge(filter->rules, offer->listed.listing, file, fits || !is_wheel);
    if (hash == HASH_LISTED)
        release->listed = file->name;
    if (filter->rules->exclude_newer && file->upload_time > filter->rules->exclude_newer) {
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
        note_glibc(filter->arena, &offer->name.wheel, *filter->python, release);
        note_python(filter->arena, &offer->name.wheel, *filter->python, release);
    } else if (!release->source.file) {
        release->source = offer->listed;
    }
}

/* Takes the offers of one version, and returns how many those were. */
static size_t add_release(FileFilter *filter, Offer *const *offers, size_t count,
                          Project *project) {
    ProjectRelease release = {.text = str_copy(filter->arena, offers[0]->name.version.text)};
    ReleaseFile stand_in = {0};
    size_t taken = 0;
    version_parse(str_from(release.text), &release.version);
    for (; taken < count && (str_is(offers[taken]->name.version.text, release.text) ||
                             version_compare(&offers[taken]->name.version, &release.version) == 0);
         taken++)
        if (!release.wheel.file)
            add_offer(filter, offers[taken], &release, &stand_in);
    release.replaces_source = !release.wheel.file && stand_in.file && filter->rules->from_lock;
    release.wheel = release.replaces_source ? stand_in : release.wheel;
    VEC_PUSH(filter->arena, &project->releases, release);
    return taken;
}

static void collect_releases(FileFilter *filter, const Listings *listings, Project *project) {
    AUTO(arena_free) Arena scratch = {0};
    VEC(Offer *) offers = {0};
    for (size_t place = 0; place < listings->len; place++) {
        const Listing *listing = listings->items[place];
        for (size_t i = 0; i < listing->page.files.len; i++) {
            Offer offer = {.listed = {listing, &listing->page.files.items[i]},
                           .place = place,
                           .tier = listing->index ? listing->index->priority : 0};
            if (!filename_parse(&scratch, offer.listed.file->name, project->name, &offer.name))
                continue;
            offer.rank =
                offer.name.is_wheel ? wheel_rank(&offer.name.wheel, filter->python) : WHEEL_UNFIT;
            VEC_PUSH(&scratch, &offers, ARENA_NEW(&scratch, Offer, 1));
            *offers.items[offers.len - 1] = offer;
        }
    }
    VEC_SORT(&offers, newest_and_best_first);
    for (size_t i = 0; i < offers.len;)
        i += add_release(filter, offers.items + i, offers.len - i, project);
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
        if (project->releases.items[i].wheel.file || project->releases.items[i].source.file)
            return true;
    return false;
}

static Project gather(FileFilter filter, const Finder *finder, const char *name,
                      const Listings *indexes) {
    Arena *arena = filter.arena;
    const FileRules *rules = filter.rules;
    Listings listings = {0};
    Project project = {.name = name};
    VEC_PUSH(arena, &listings, listing_of_links(arena, &rules->links, true));
    for (size_t i = 0; i < finder->links.len && (!rules->index || rules->hashes.len > 0); i++)
        VEC_PUSH(arena, &listings, finder->links.items[i]);
    for (size_t i = 0; i < indexes->len; i++)
        VEC_PUSH(arena, &listings, indexes->items[i]);
    VEC_PUSH(arena, &listings, listing_of_links(arena, &rules->links, false));
    collect_releases(&filter, &listings, &project);
    return project;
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
    FileFilter filter = {.arena = arena, .python = python, .rules = rules};
    Listings indexes = {0};
    /* A hash leaves no room for a namesake, so then every index may have the file. */
    IndexStrategy strategy =
        rules->from_lock && rules->hashes.len > 0 ? INDEXES_MERGED : network->strategy;
    if (asks_own_indexes(network, rules) &&
        !finder_ask_indexes(arena, finder, strategy, name, &indexes, err))
        return false;
    *out = gather(filter, finder, name, &indexes);
    if (rules->index && !has_file_to_take(out)) {
        if (!finder_ask_pinned(arena, finder, rules->index, name, &indexes, err))
            return false;
        *out = gather(filter, finder, name, &indexes);
    }
    out->asked = indexes;
    return out->releases.len > 0 || listings_check_not_forbidden(&indexes, name, err);
}

const char *release_obstacle(Arena *arena, const ProjectRelease *release, const Python *python) {
    bool has_files = release->source.file || release->has_any_wheel;
    if (release->unlisted && !release->source.file)
        return release->listed
                   ? str_format(arena,
                                "needs the file %s, and the hash that is listed belongs to %s",
                                release->unlisted, release->listed)
                   : str_format(arena, "has the file %s, whose hash is none of those listed",
                                release->unlisted);
    if (release->needs_glibc)
        return str_format(arena, "needs glibc %s (use --glibc %s if the target has it)",
                          release->needs_glibc, release->needs_glibc);
    if (release->too_new && !has_files)
        return "was uploaded after the date in exclude-newer";
    if (release->needs_python && !has_files)
        return str_format(arena, "needs Python %s", release->needs_python);
    if (!release->has_any_wheel)
        return release->unlisted ? "has a hash only for its source" : "is published only as source";
    const char *other = release->other_python;
    return str_format(arena, "has no wheel for %s%s", python_label(arena, python),
                      other ? str_format(arena, " (it has one for Python %s)", other) : "");
}

const char *project_nearest(Arena *arena, const Project *project, const Version *version) {
    const ProjectRelease *older = NULL, *newer = NULL;
    for (size_t i = 0; i < project->releases.len && !older; i++) {
        const ProjectRelease *release = &project->releases.items[i];
        if (release->wheel.file && !release->wheel.file->yanked &&
            !version_is_prerelease(&release->version))
            *(version_compare(&release->version, version) > 0 ? &newer : &older) = release;
    }
    if (older && newer)
        return str_format(arena, "; the nearest with a wheel for the target are %s and %s",
                          older->text, newer->text);
    if (older || newer)
        return str_format(arena, "; the nearest with a wheel for the target is %s",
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
