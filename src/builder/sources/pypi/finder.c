#include "builder/sources/pypi/finder.h"

#include "builder/sources/pypi/filename.h"
#include "builder/sources/pypi/page_cache.h"
#include "core/base/url.h"
#include "core/os/dir.h"

static bool read_links(Arena *arena, const BuilderContext *context, const Remote *remote,
                       HttpResponse *response, Page *out, Err *err) {
    UrlParts parts;
    TextList names = {0};
    Str text;
    url_split(remote->url, &parts);
    const char *path = url_is_file(remote->url) ? url_decode(arena, parts.path) : NULL;
    *out = (Page){.base = remote->url};
    if (path && os_stat(path).kind == OS_MISSING) {
        err_set(err, ERR_INPUT, "'%s' does not exist", path);
        return err_hint(err, "name a folder of wheels, or a page that links to them");
    }
    if (!path || os_stat(path).kind != OS_DIRECTORY)
        return http_get_text(context->network.indexes.http, arena,
                             (HttpRequest){.url = remote->url}, response, &text, err) &&
               page_parse(arena, text, response->url, out, err);
    if (!os_list_dir(arena, path, &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++)
        page_add_link(arena, out,
                      (PageFile){.link = url_child(arena, remote->url, names.items[i])});
    return true;
}

bool finder_open(Arena *arena, const BuilderContext *context, Finder **out, Err *err) {
    Finder *finder = *out = ARENA_NEW(arena, Finder, 1);
    *finder =
        (Finder){.arena = arena_child(arena), .context = context, .mutex = os_mutex_new(arena)};
    for (size_t i = 0; i < context->network.find_links.len; i++) {
        const Remote *remote = &context->network.find_links.items[i];
        Listing *listing = ARENA_NEW(arena, Listing, 1);
        listing->source = remote->name;
        HttpResponse response = {0};
        if (read_links(arena, context, remote, &response, &listing->page, err))
            VEC_PUSH(arena, &finder->links, listing);
        else if (remote->optional &&
                 !http_refused_login(context->network.indexes.http, remote->url, &response))
            console_warn(context->console, "pip's find-links: %s; going on without it", err->text);
        else
            return err_wrap(err, "find-links");
    }
    return true;
}

static const char *copy_of(Arena *arena, const char *text) {
    return text ? str_copy(arena, str_from(text)) : NULL;
}

/* Keeps only the project's own files, and not the page's text. */
static const Listing *keep(Finder *finder, const char *project, const Page *page,
                           const Remote *index) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(os_unlock) OsMutex *held = os_lock(finder->mutex);
    Arena *arena = finder->arena;
    Listing *listing = ARENA_NEW(arena, Listing, 1);
    *listing = (Listing){{.base = copy_of(arena, page->base)}, index->name};
    listing->page.files.items = ARENA_NEW(arena, PageFile, page->files.len);
    for (size_t i = 0; i < page->files.len; i++) {
        PageFile file = page->files.items[i];
        FileName name;
        if (!filename_parse(&scratch, file.name, project, &name))
            continue;
        file.name = copy_of(arena, file.name);
        file.link = copy_of(arena, file.link);
        file.requires_python = copy_of(arena, file.requires_python);
        listing->page.files.items[listing->page.files.len++] = file;
    }
    map_put(arena, &finder->listing_by_project, str_from(project), listing);
    return listing;
}

static const Listing *load_cached(Finder *finder, const char *project) {
    AUTO(os_unlock) OsMutex *held = os_lock(finder->mutex);
    return map_get(&finder->listing_by_project, str_from(project));
}

static bool check_has_index(const BuilderContext *context, Err *err) {
    if (context->network.indexes.remotes.len > 0 || context->network.no_index ||
        context->network.find_links.len > 0)
        return true;
    err_set(err, ERR_INPUT,
            "no Python index is set, and this gapcrate was built without a default");
    return err_hint(err, "name one with --index-url or PIP_INDEX_URL");
}

bool finder_ask_indexes(Finder *finder, const char *project, const Listing **out, Err *err) {
    const Registry *indexes = &finder->context->network.indexes;
    const Listing *listing = load_cached(finder, project);
    bool known = listing != NULL;
    for (size_t i = 0; !known && i < indexes->remotes.len; i++) {
        AUTO(arena_free) Arena scratch = {0};
        Page page;
        if (!page_fetch_cached(&scratch, finder->context, &indexes->remotes.items[i], project,
                               &page, err))
            return err_wrap(err, "looking up %s", project);
        listing = keep(finder, project, &page, &indexes->remotes.items[i]);
        known = listing->page.files.len > 0;
    }
    *out = listing && listing->page.files.len > 0 ? listing : NULL;
    return check_has_index(finder->context, err);
}

Artifact *finder_artifact(Finder *finder, const char *key) {
    AUTO(os_unlock) OsMutex *held = os_lock(finder->mutex);
    Artifact *artifact = map_get(&finder->artifact_by_key, str_from(key));
    if (!artifact) {
        artifact = ARENA_NEW(finder->arena, Artifact, 1);
        artifact->arena = arena_child(finder->arena);
        map_put(finder->arena, &finder->artifact_by_key, str_from(key), artifact);
    }
    return artifact;
}

static const char *locate_on(Arena *arena, const Page *page, const char *file) {
    const char *url = NULL;
    for (size_t i = 0; !url && i < page->files.len; i++)
        if (text_equal(page->files.items[i].name, file))
            url = page_file_url(arena, page, &page->files.items[i]);
    return url;
}

const char *finder_locate_linked(Arena *arena, const Finder *finder, const char *file) {
    const char *url = NULL;
    for (size_t i = 0; !url && i < finder->links.len; i++)
        url = locate_on(arena, &finder->links.items[i]->page, file);
    return url;
}

bool finder_locate(Arena *arena, const Finder *finder, const char *project, const char *file,
                   const char **url, Err *err) {
    const Registry *indexes = &finder->context->network.indexes;
    *url = finder_locate_linked(arena, finder, file);
    for (size_t i = 0; !*url && i < indexes->remotes.len; i++) {
        AUTO(arena_free) Arena scratch = {0};
        Page page;
        if (!page_fetch_cached(&scratch, finder->context, &indexes->remotes.items[i], project,
                               &page, err))
            return err_wrap(err, "looking up %s", project);
        *url = locate_on(arena, &page, file);
    }
    if (*url)
        return true;
    if (!check_has_index(finder->context, err))
        return false;
    err_set(err, ERR_NETWORK, "the index does not list %s", file);
    return err_hint(err,
                    "name a mirror that has it with --index-url or a folder with --find-links, "
                    "or make the lock again");
}
