#include "builder/sources/pypi/finder.h"

#include "builder/sources/pypi/page_cache.h"
#include "core/base/url.h"
#include "core/os/dir.h"

static bool is_package_file(Str name) {
    return str_ends(name, ".whl") || str_ends(name, ".tar.gz") || str_ends(name, ".zip");
}

static bool read_links(Arena *arena, const BuilderContext *context, const Remote *remote,
                       HttpResponse *response, Page *out, Err *err) {
    UrlParts parts;
    TextList names = {0};
    Str text;
    url_split(remote->url, &parts);
    const char *path = url_is_file(remote->url) ? url_to_path(arena, parts.path) : NULL;
    *out = (Page){.base = remote->url};
    if (path && os_stat(path).kind == OS_MISSING) {
        err_set(err, ERR_INPUT, "'%s' does not exist", path);
        return err_hint(err, "name a folder of wheels, or a page that links to them");
    }
    if (is_package_file(str_from(url_file_name(arena, remote->url)))) {
        page_add_link(arena, out, (PageFile){.link = remote->url});
        return true;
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

static bool read_flat_indexes(Arena *arena, Finder *finder, const Remotes *indexes, Err *err) {
    for (const Remote *index = indexes->items; index != VEC_END(indexes); index++) {
        if (!index->is_flat)
            continue;
        Page *page = ARENA_NEW(arena, Page, 1);
        Remote folder = *index;
        HttpResponse response;
        if (!str_ends(str_from(index->url), ".html"))
            folder.url = str_format(arena, "%s/", index->url);
        if (!read_links(arena, finder->context, url_is_file(index->url) ? index : &folder,
                        &response, page, err))
            return err_wrap(err, "the index %s", index_shown(arena, index));
        map_put(arena, &finder->flat_page_by_index, str_from(index->name), page);
    }
    return true;
}

static bool fetch_page(Arena *arena, const Finder *finder, const Remote *index, const char *project,
                       Page *out, Err *err) {
    if (!index->is_flat)
        return page_fetch_cached(arena, finder->context, index, project, out, err);
    *out = page_of_project(arena, map_get(&finder->flat_page_by_index, str_from(index->name)),
                           project);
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
            console_warn(context->console, "pip's find-links: %s; continuing without it",
                         err->text);
        else
            return err_wrap(err, "find-links");
    }
    return read_flat_indexes(arena, finder, &context->network.indexes.remotes, err) &&
           read_flat_indexes(arena, finder, &context->network.pinned_indexes, err);
}

static Arena *arena_for_page(Finder *finder) {
    AUTO(os_unlock) OsMutex *held = os_lock(finder->mutex);
    return arena_child(finder->arena);
}

static const Listing *load_cached(Finder *finder, Str key) {
    AUTO(os_unlock) OsMutex *held = os_lock(finder->mutex);
    return map_get(&finder->listing_by_key, key);
}

bool finder_check_has_index(const Finder *finder, Err *err) {
    const BuilderContext *context = finder->context;
    if (context->network.indexes.remotes.len > 0 || context->network.no_index ||
        context->network.find_links.len > 0)
        return true;
    err_set(err, ERR_INPUT,
            "no Python index is set, and this gapcrate was built without a default");
    return err_hint(err, "name one with --index-url or PIP_INDEX_URL");
}

static bool fail_looking_up(const Remote *index, const char *project, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    if (index->origin && str_has(str_from(err->hint), "--index-url") &&
        !text_equal(index->name, SOURCE_MAIN_INDEX))
        err_hint(err, "check the network and the proxy. If that index is gone, remove it from %s",
                 index->origin);
    return err_wrap(err, "looking up %s at %s", project, index_shown(&scratch, index));
}

bool finder_ask(Finder *finder, const Remote *index, const char *project, const Listing **out,
                Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Str key = str_from(str_format(&scratch, "%s %s", index->name, project));
    *out = load_cached(finder, key);
    if (*out)
        return true;
    Arena *arena = arena_for_page(finder);
    Listing *listing = ARENA_NEW(arena, Listing, 1);
    *listing = (Listing){.source = index->name, .index = index};
    if (!fetch_page(arena, finder, index, project, &listing->page, err))
        return fail_looking_up(index, project, err);
    AUTO(os_unlock) OsMutex *held = os_lock(finder->mutex);
    map_put(finder->arena, &finder->listing_by_key, key, listing);
    *out = listing;
    return true;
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
    const Network *network = &finder->context->network;
    const Remotes *lists[] = {&network->indexes.remotes, &network->pinned_indexes};
    *url = finder_locate_linked(arena, finder, file);
    for (size_t list = 0; list < COUNT(lists); list++) {
        for (size_t i = 0; !*url && i < lists[list]->len; i++) {
            AUTO(arena_free) Arena scratch = {0};
            Page page;
            if (!fetch_page(&scratch, finder, &lists[list]->items[i], project, &page, err))
                return fail_looking_up(&lists[list]->items[i], project, err);
            *url = locate_on(arena, &page, file);
        }
    }
    if (*url)
        return true;
    if (!finder_check_has_index(finder, err))
        return false;
    err_set(err, ERR_NETWORK, "the index does not list %s", file);
    return err_hint(err,
                    "name a mirror that has it with --index-url or a folder with --find-links, "
                    "or make the lock again");
}
