#include "builder/capture/site.h"

#include "builder/sources/pypi/metadata.h"
#include "builder/sources/pypi/requirement.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/url.h"
#include "core/model/json.h"
#include "core/os/dir.h"

typedef struct {
    Arena *arena;
    Capture *capture;
    const char *folder; /* its .dist-info or .egg-info */
    const char *name, *version;
} Installed;

static Str read_or_empty(Arena *arena, const char *path) {
    Str text;
    Err unreadable;
    return os_read_file(arena, path, LIMIT_DOCUMENT_BYTES, &text, &unreadable) ? text : STR("");
}

static void remark(const Installed *project, TextList *list, const char *text) {
    list_add(project->arena, list,
             msg_format(project->arena, "%s %s %s", project->name, project->version, text));
}

/* PEP 610. */
static void add_from_address(const Installed *project, const json_t *origin) {
    Arena *arena = project->arena;
    Capture *capture = project->capture;
    const json_t *vcs = json_object_get(origin, "vcs_info"),
                 *folder = json_object_get(origin, "dir_info");
    const char *url = json_get_text(origin, "url"), *public = url_public(arena, url),
               *commit = json_get_text(vcs, "commit_id");
    const char *inside = json_get_text(origin, "subdirectory");
    const char *sha256 =
        json_get_text(json_object_get(json_object_get(origin, "archive_info"), "hashes"), "sha256");
    if (!public || (vcs && (!commit || !text_equal(json_get_text(vcs, "vcs"), "git")))) {
        const char *place = url_is_file(url)
                                ? url_to_path(arena, str_skip(str_from(url), strlen("file://")))
                                : url_shown(arena, url);
        const char *how = json_is_true(json_object_get(folder, "editable"))
                              ? N_("is an editable install of")
                          : folder ? N_("was built from")
                                   : N_("was installed from");
        remark(project, &capture->lost, msg_format(arena, "%s %s", how, place));
        return;
    }
    TextList fragment = {0};
    if (sha256)
        list_add(arena, &fragment, str_format(arena, "sha256=%s", sha256));
    if (inside)
        list_add(arena, &fragment, str_format(arena, "subdirectory=%s", inside));
    list_add(arena, &capture->pip,
             str_format(arena, "%s @ %s%s%s", project->name,
                        vcs ? str_format(arena, "git+%s@%s", public, commit) : public,
                        fragment.len ? "#" : "", list_join(arena, &fragment, "&")));
}

static void add_project(Installed *project) {
    Arena *arena = project->arena;
    Capture *capture = project->capture;
    const char *folder = project->folder;
    const char *headers =
        os_stat(folder).kind == OS_FILE
            ? folder
            : path_join(arena, folder,
                        str_ends(str_from(folder), ".dist-info") ? "METADATA" : "PKG-INFO");
    Str metadata = read_or_empty(arena, headers);
    json_t *origin = NULL;
    Err no_origin;
    project->name = project_name(arena, str_from(metadata_value(arena, metadata, "Name")));
    project->version = metadata_value(arena, metadata, "Version");
    if (!project->name[0] || !project->version) {
        list_add(arena, &capture->lost,
                 msg_format(arena, "%s has no readable metadata", path_name(folder)));
    } else if (json_parse(arena, read_or_empty(arena, path_join(arena, folder, "direct_url.json")),
                          &origin, &no_origin) &&
               json_get_text(origin, "url")) {
        add_from_address(project, origin);
    } else if (!text_equal(project->name, "pkg-resources")) {
        list_add_once(arena, &capture->pip,
                      str_format(arena, "%s==%s", project->name, project->version));
        Str tag = str_from(
            metadata_value(arena, read_or_empty(arena, path_join(arena, folder, "WHEEL")), "Tag"));
        if (strchr(project->version, '+'))
            remark(project, &capture->doubts,
                   N_("is a variant that the main index lacks; add its own index under "
                      "extra-index-url"));
        else if (str_has(tag, "-linux_"))
            remark(project, &capture->doubts,
                   N_("was compiled on that machine, so the bundle's build of it may differ"));
    }
}

/* What lies in site-packages comes back with its own package. Lines that import are their
 * package's. */
static void note_added_paths(Arena *arena, const char *folder, const char *name, Capture *capture) {
    Str rest = text_decode(arena, read_or_empty(arena, path_join(arena, folder, name)));
    for (Str line; str_next(&rest, '\n', &line);) {
        line = str_trim(line);
        bool is_outside = str_starts(line, "/") || str_starts(line, "..") ||
                          str_starts(line, "\\") || str_starts(str_skip(line, 1), ":");
        if (is_outside)
            list_add(arena, &capture->lost,
                     msg_format(arena, "%s puts %.*s on Python's path", name, STR_ARG(line)));
    }
}

bool site_read(Arena *arena, const char *folder, const Map *condas, Capture *capture, Err *err) {
    TextList names = {0};
    if (!os_list_dir(arena, folder, &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++) {
        Str name = str_from(names.items[i]);
        Installed project = {
            .arena = arena, .capture = capture, .folder = path_join(arena, folder, name.ptr)};
        if (map_get(condas, name) || name.ptr[0] == '~') /* "~" marks what pip failed to remove */
            continue;
        if (str_eat_end(&name, ".egg-link")) {
            Str link = read_or_empty(arena, project.folder);
            link = str_take_until(&link, "\r\n");
            list_add(arena, &capture->lost,
                     msg_format(arena, "%.*s is an editable install of %.*s", STR_ARG(name),
                                STR_ARG(link)));
        } else if (str_ends(name, ".pth") && !map_get(&capture->condas_files, name)) {
            note_added_paths(arena, folder, name.ptr, capture);
        } else if (str_ends(name, ".egg")) {
            list_add(
                arena, &capture->lost,
                msg_format(arena,
                           "%s was installed by setup.py, from a place that it does not record",
                           name.ptr));
        } else if (str_ends(name, ".dist-info") || str_ends(name, ".egg-info")) {
            add_project(&project);
        }
    }
    return true;
}
