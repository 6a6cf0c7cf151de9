#include "unpack/mirror/pages.h"

#include "core/base/html.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/url.h"
#include "core/bundle/keys.h"
#include "core/model/python_text.h"
#include "unpack/mirror/hub_pages.h"

#include <inttypes.h>

extern const Str embedded_front_html;

#define API_VERSION "1.1"
#define INDEX_START                                                                                \
    "<!DOCTYPE html>\n<html><head><meta charset=\"utf-8\"><meta name=\"pypi:repository-version\" " \
    "content=\"" API_VERSION "\"><title>%s</title></head><body>\n"
#define INDEX_END "</body></html>\n"

typedef VEC(const MirrorFile *) Wheels;

static const char *link_to(Arena *arena, const char *path) {
    return url_encode(arena, str_from(path), "/");
}

static void add_page(Arena *arena, MirrorPages *pages, const char *folder, const char *name,
                     Str content) {
    VEC_PUSH(arena, pages,
             (MirrorPage){path_join(arena, folder, name), {str_copy(arena, content), content.len}});
}

/* The page in both forms (PEP 503 and 691). Takes over `object`. */
static void add_index(Arena *arena, MirrorPages *pages, const char *folder, Buf *anchors,
                      json_t *object) {
    json_put(object, "meta", json_pack("{ss}", "api-version", API_VERSION));
    add_page(arena, pages, folder, "index.json", json_render(arena, object, JSON_ONE_LINE));
    add_page(arena, pages, folder, "index.html",
             str_from(str_format(arena, INDEX_START "%s" INDEX_END,
                                 html_escape(arena, path_name(folder)), buf_text(anchors))));
}

/* Clients know PEP 658's key by one of two names, and old pips misread the old one in JSON (PEP
 * 714). */
static void add_project(Arena *arena, MirrorPages *pages, const char *project,
                        const Wheels *wheels) {
    AUTO(buf_free) Buf anchors = {0};
    json_t *files = json_array();
    TextList versions = {0};
    for (size_t i = 0; i < wheels->len; i++) {
        const MirrorFile *wheel = wheels->items[i];
        const char *url = str_format(arena, "../../%s", link_to(arena, wheel->path));
        DigestText hash = digest_hex(wheel->sha256), metadata = digest_hex(wheel->metadata_sha256);
        json_t *file =
            json_pack("{so ss s{ss} s{ss} so}", "filename", json_text(path_name(wheel->path)),
                      "url", url, "hashes", "sha256", hash.text, "core-metadata", "sha256",
                      metadata.text, "size", json_size(wheel->size));
        json_put_optional(file, "requires-python", wheel->requires_python);
        json_push(files, file);
        list_add_once(arena, &versions, wheel->version);
        buf_format(&anchors,
                   "<a href=\"%s#sha256=%s\" data-core-metadata=\"sha256=%s\" "
                   "data-dist-info-metadata=\"sha256=%s\"",
                   url, hash.text, metadata.text, metadata.text);
        if (wheel->requires_python)
            buf_format(&anchors, " data-requires-python=\"%s\"",
                       html_escape(arena, wheel->requires_python));
        buf_format(&anchors, ">%s</a><br>\n", html_escape(arena, path_name(wheel->path)));
    }
    add_index(arena, pages, path_join(arena, "simple", project), &anchors,
              json_pack("{ss so so}", "name", project, "versions", json_text_list(&versions),
                        "files", files));
}

static void add_python_index(Arena *arena, const MirrorIndex *contents, MirrorPages *pages) {
    AUTO(buf_free) Buf anchors = {0};
    json_t *listed = json_array();
    TextList projects = {0};
    Map by_project = {0};
    for (size_t i = 0; i < contents->files.len; i++) {
        if (mirror_file_form(&contents->files.items[i]) != INDEX_PYTHON_METADATA)
            continue;
        const char *project = project_name(arena, str_from(contents->files.items[i].name));
        Wheels *wheels = map_get(&by_project, str_from(project));
        if (!wheels) {
            map_put(arena, &by_project, str_from(project), wheels = ARENA_NEW(arena, Wheels, 1));
            list_add(arena, &projects, project);
        }
        VEC_PUSH(arena, wheels, &contents->files.items[i]);
    }
    list_sort(&projects);
    for (size_t i = 0; i < projects.len; i++) {
        const char *project = projects.items[i];
        add_project(arena, pages, project, map_get(&by_project, str_from(project)));
        json_push(listed, json_pack("{ss}", "name", project));
        buf_format(&anchors, "<a href=\"%s/\">%s</a><br>\n", link_to(arena, project),
                   html_escape(arena, project));
    }
    add_index(arena, pages, "simple", &anchors, json_pack("{so}", "projects", listed));
}

/* Clients take a channel without noarch, or without their own platform, for a wrong address. */
static void add_channel(Arena *arena, const MirrorIndex *contents, MirrorPages *pages) {
    TextList folders = {0};
    list_add(arena, &folders, "conda/noarch");
    for (size_t i = 0; i < PLATFORM_COUNT; i++)
        list_add(arena, &folders, path_join(arena, "conda", platforms[i].name));
    for (size_t i = 0; i < contents->files.len; i++)
        if (mirror_file_form(&contents->files.items[i]) == INDEX_CONDA_RECORD)
            list_add_once(arena, &folders, path_parent(arena, contents->files.items[i].path));
    for (size_t i = 0; i < folders.len; i++) {
        json_t *older = json_object(), *newer = json_object();
        for (const MirrorFile *file = contents->files.items; file != VEC_END(&contents->files);
             file++)
            if (mirror_file_form(file) == INDEX_CONDA_RECORD &&
                text_equal(path_parent(arena, file->path), folders.items[i]))
                json_put(str_ends(str_from(file->path), ".conda") ? newer : older,
                         path_name(file->path), json_incref(file->record));
        json_t *repodata =
            json_pack("{s{ss} so so si}", "info", "subdir", path_name(folders.items[i]), "packages",
                      older, "packages.conda", newer, "repodata_version", 1);
        add_page(arena, pages, folders.items[i], "repodata.json",
                 json_render(arena, repodata, JSON_ONE_LINE));
    }
}

static void add_bundle_row(Arena *arena, Buf *out, const MirrorBundle *bundle) {
    const char *file = html_escape(arena, bundle->file);
    buf_format(
        out, "<tr><td>%s<td>%s (serial %" PRIu64 ")%s%s<td>%s<td>%s<td>%s<td>",
        bundle->is_withheld ? str_format(arena, "%s (only its packages)", file)
                            : str_format(arena, "<a href=\"%s\">%s</a>",
                                         link_to(arena, mirror_bundle_path(arena, bundle)), file),
        html_escape(arena, bundle->name), bundle->serial, bundle->base ? ", an update of " : "",
        html_escape(arena, bundle->base), html_escape(arena, bundle->platform),
        html_escape(arena, bundle->stack), size_label(bundle->size).text);
    for (size_t i = 0; i < bundle->signers.len; i++) {
        PublicKey key;
        if (key_parse(str_from(bundle->signers.items[i]), &key))
            buf_format(out, "<code>%s</code><br>", key_fingerprint(&key).text);
    }
    buf_add_char(out, '\n');
}

static void add_model_rows(Arena *arena, Buf *out, const MirrorIndex *contents) {
    HubModels models = hub_models_of(arena, contents);
    for (const HubModel *model = models.items; model != VEC_END(&models); model++) {
        uint64_t size = 0;
        for (size_t i = 0; i < model->files.len; i++)
            size += model->files.items[i].size;
        buf_format(out, "<tr><td>%s<td>%.12s<td>%s<td>%zu files; licence: %s<td>%s\n",
                   html_escape(arena, model->name), model->commit,
                   package_kinds[PACKAGE_MODEL].mirror_label, model->files.len,
                   html_escape(arena, model->license ? model->license : "not stated"),
                   size_label(size).text);
    }
}

static void add_front_page(Arena *arena, const MirrorIndex *contents, MirrorPages *pages) {
    AUTO(buf_free) Buf page = {0};
    Str before, between, after;
    str_cut(embedded_front_html, "@BUNDLES@\n", &before, &between);
    str_cut(between, "@PACKAGES@\n", &between, &after);
    buf_add(&page, before);
    for (size_t i = 0; i < contents->bundles.len; i++)
        add_bundle_row(arena, &page, &contents->bundles.items[i]);
    buf_add(&page, between);
    add_model_rows(arena, &page, contents);
    for (const MirrorFile *file = contents->files.items; file != VEC_END(&contents->files); file++)
        if (file->kind != PACKAGE_MODEL)
            buf_format(&page, "<tr><td>%s<td>%s<td>%s<td><a href=\"%s\">%s</a><td>%s\n",
                       html_escape(arena, file->name), html_escape(arena, file->version),
                       package_kinds[file->kind].mirror_label, link_to(arena, file->path),
                       html_escape(arena, path_name(file->path)), size_label(file->size).text);
    buf_add(&page, after);
    add_page(arena, pages, NULL, "index.html", buf_str(&page));
}

MirrorPages pages_make(Arena *arena, const MirrorIndex *contents) {
    MirrorPages pages = {0};
    add_python_index(arena, contents, &pages);
    add_channel(arena, contents, &pages);
    hub_pages_add(arena, contents, &pages);
    add_front_page(arena, contents, &pages);
    add_page(arena, &pages, NULL, MIRROR_INDEX_NAME,
             json_render(arena, mirror_index_to_json(contents), JSON_ONE_LINE));
    return pages;
}
