/* Which of several indexes supply a project. docs/reference/network.md has the rules. */
#include "builder/sources/pypi/filename.h"
#include "builder/sources/pypi/finder.h"

bool listings_have_files(const Listings *listings) {
    for (size_t i = 0; i < listings->len; i++)
        if (listings->items[i]->page.files.len > 0)
            return true;
    return false;
}

bool listings_check_not_forbidden(const Listings *listings, const char *project, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    for (size_t i = 0; i < listings->len; i++) {
        const Remote *index = listings->items[i]->index;
        if (!listings->items[i]->page.was_forbidden || index->optional || index->is_of_builds)
            continue;
        err_set(err, ERR_NETWORK, "looking up %s at %s: the server refused (HTTP 403)", project,
                index_shown(&scratch, index));
        return err_hint(
            err, "if that index lacks the project, name one that has it with --extra-index-url. If "
                 "it needs a login, give that in the address (user:password@host) or in ~/.netrc");
    }
    return true;
}

static bool is_main(const Remote *index) { return text_equal(index->name, SOURCE_MAIN_INDEX); }

/* Whether `main` has each of its files, by name and by hash. */
static bool is_copy_of(const Listing *copy, const Listing *main) {
    AUTO(arena_free) Arena scratch = {0};
    Map file_by_name = {0};
    bool shares_a_file = false;
    for (size_t i = 0; i < main->page.files.len; i++)
        map_put(&scratch, &file_by_name, str_from(main->page.files.items[i].name),
                &main->page.files.items[i]);
    for (size_t i = 0; i < copy->page.files.len; i++) {
        const PageFile *file = &copy->page.files.items[i],
                       *twin = map_get(&file_by_name, str_from(file->name));
        WheelName wheel;
        if (wheel_name_parse(str_from(file->name), &wheel) && wheel_is_foreign(&wheel))
            continue; /* most of these were dropped from both pages */
        if (!twin || !twin->has_sha256 || !file->has_sha256 ||
            !digest_equal(twin->sha256, file->sha256))
            return false;
        shares_a_file = true;
    }
    return shares_a_file;
}

static bool main_has_copy(Finder *finder, const Listing *extra, const char *project) {
    const Remotes *indexes = &finder->context->network.indexes.remotes;
    const Listing *listing = NULL;
    Err down;
    if (finder_ask(finder, &indexes->items[indexes->len - 1], project, &listing, &down))
        return is_copy_of(extra, listing);
    finder->main_is_down = true;
    return false;
}

/* The names of private projects must not reach the main index. So it is asked only about an index
 * that has no login, and that copies a project which every mirror has. */
static bool mirrors_main(Finder *finder, const Listing *extra, const char *project) {
    const Registry *indexes = &finder->context->network.indexes;
    const Remote *main = &indexes->remotes.items[indexes->remotes.len - 1];
    const Listing *sample = NULL;
    Err refused;
    if (!is_main(main) || main->is_of_builds || finder->main_is_down ||
        http_has_login(indexes->http, extra->index->url))
        return false;
    if (!finder_ask(finder, extra->index, "pip", &sample, &refused) || sample->page.files.len == 0)
        return false;
    return main_has_copy(finder, sample, "pip") && main_has_copy(finder, extra, project);
}

/* Only the builds, such as 2.3.1+cu118, which an ordinary index cannot have. */
static const Listing *with_labels_only(Arena *arena, const Listing *all, const char *project) {
    Listing *builds = ARENA_NEW(arena, Listing, 1);
    *builds = (Listing){.page.base = all->page.base, .source = all->source, .index = all->index};
    for (size_t i = 0; i < all->page.files.len; i++) {
        FileName name;
        if (filename_parse(arena, all->page.files.items[i].name, project, &name) &&
            name.version.local.len > 0)
            VEC_PUSH(arena, &builds->page.files, all->page.files.items[i]);
    }
    return builds;
}

static bool add_indexes_of_builds(Arena *arena, Finder *finder, const char *project, Listings *out,
                                  Err *err) {
    const Remotes *indexes = &finder->context->network.indexes.remotes;
    bool is_an_extras = listings_have_files(out) && !is_main(out->items[0]->index);
    for (const Remote *index = indexes->items; index != VEC_END(indexes); index++) {
        const Listing *listing = NULL;
        if (!index->is_of_builds)
            continue;
        if (!finder_ask(finder, index, project, &listing, err))
            return false;
        VEC_PUSH(arena, out, is_an_extras ? with_labels_only(arena, listing, project) : listing);
    }
    return true;
}

bool finder_ask_indexes(Arena *arena, Finder *finder, IndexStrategy strategy, const char *project,
                        Listings *out, Err *err) {
    const Remotes *indexes = &finder->context->network.indexes.remotes;
    bool is_guarded = strategy == INDEXES_GUARDED;
    *out = (Listings){0};
    for (const Remote *index = indexes->items; index != VEC_END(indexes); index++) {
        const Listing *listing = NULL;
        if (is_guarded && index->is_of_builds)
            continue;
        if (!finder_ask(finder, index, project, &listing, err))
            return false;
        bool has_project = listing->page.files.len > 0;
        if (has_project && is_guarded && !is_main(index) && mirrors_main(finder, listing, project))
            continue;
        bool wins = has_project && (is_guarded || strategy == INDEXES_FIRST);
        if (wins)
            out->len = 0;
        VEC_PUSH(arena, out, listing);
        if (wins)
            break;
    }
    if (is_guarded && !add_indexes_of_builds(arena, finder, project, out, err))
        return false;
    return finder_check_has_index(finder, err);
}

bool finder_ask_pinned(Arena *arena, Finder *finder, const char *address, const char *project,
                       Listings *out, Err *err) {
    const Remotes *indexes = &finder->context->network.pinned_indexes;
    *out = (Listings){0};
    for (const Remote *index = indexes->items; index != VEC_END(indexes); index++) {
        const Listing *listing = NULL;
        if (!text_equal(index->typed, address))
            continue;
        if (!finder_ask(finder, index, project, &listing, err))
            return false;
        VEC_PUSH(arena, out, listing);
    }
    return true;
}
