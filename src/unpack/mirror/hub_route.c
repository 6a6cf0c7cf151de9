#include "unpack/mirror/hub_route.h"

#include "core/base/path.h"
#include "core/base/url.h"
#include "core/model/hub_model.h"
#include "core/os/dir.h"
#include "unpack/mirror/hub_layout.h"

typedef enum { ASKS_INFO, ASKS_TREE, ASKS_FILE } HubQuestion;

typedef struct {
    HubQuestion question;
    Str name, revision, path;
} HubRequest;

static bool parse(Str target, HubRequest *out) {
    Str rest = {0};
    *out = (HubRequest){.question = ASKS_FILE};
    if (!str_eat(&target, "/api/models/")) {
        return str_eat(&target, "/") && str_cut(target, "/resolve/", &out->name, &rest) &&
               str_cut(rest, "/", &out->revision, &out->path);
    }
    str_eat_end(&target, "/");
    out->question = str_cut(target, "/tree/", &out->name, &rest) ? ASKS_TREE : ASKS_INFO;
    if (out->question == ASKS_INFO && !str_cut(target, "/revision/", &out->name, &rest))
        rest = STR(HUB_MAIN_BRANCH);
    str_cut(rest, "/", &out->revision, &out->path);
    return true;
}

static bool is_folder(Arena *arena, const char *mirror, const char *path) {
    return os_lstat(path_join(arena, mirror, path)).kind == OS_DIRECTORY;
}

static HubRoute route_file(Arena *arena, const char *mirror, const char *folder) {
    TextList names = {0};
    Str commit, blob;
    Err absent;
    if (!os_list_dir(arena, path_join(arena, mirror, folder), &names, &absent) || names.len != 1 ||
        !str_cut(str_from(names.items[0]), ".", &commit, &blob) || !hub_is_object_id(commit) ||
        !str_all(blob, is_hex_digit))
        return (HubRoute){.error_code = "EntryNotFound"};
    return (HubRoute){.path = path_join(arena, HUB_BLOBS, blob.ptr),
                      .commit = str_copy(arena, commit),
                      .tag = str_format(arena, "\"%s\"", blob.ptr)};
}

static HubRoute route(Arena *arena, const char *mirror, const HubRequest *request,
                      bool is_recursive) {
    const char *repository = path_join(arena, HUB_REPOSITORIES, str_copy(arena, request->name));
    const char *revision = url_decode(arena, request->revision),
               *path = url_decode(arena, request->path);
    const char *folder = str_format(arena, "%s/@%s", repository, revision);
    Err unsafe;
    if (!is_folder(arena, mirror, repository))
        return (HubRoute){.error_code = "RepoNotFound"};
    if (!hub_revision_valid(revision) || strchr(revision, '/') || !is_folder(arena, mirror, folder))
        return (HubRoute){.error_code = "RevisionNotFound"};
    if (request->question == ASKS_INFO)
        return (HubRoute){.path = path_join(arena, folder, HUB_INFO)};
    folder = path_join(
        arena, path_join(arena, folder, request->question == ASKS_TREE ? HUB_TREE : HUB_FILES),
        path);
    if (!path_check(folder, &unsafe) || !is_folder(arena, mirror, folder))
        return (HubRoute){.error_code = "EntryNotFound"};
    if (request->question == ASKS_FILE)
        return route_file(arena, mirror, folder);
    return (HubRoute){
        .path = path_join(arena, folder, is_recursive ? HUB_TREE_RECURSIVE : HUB_TREE_TOP)};
}

bool hub_route(Arena *arena, const char *mirror, const char *target, const char *recursive,
               HubRoute *out) {
    HubRequest request;
    if (str_has(str_from(target), "%00") || !parse(str_from(target), &request) ||
        !hub_name_valid(str_copy(arena, request.name)) ||
        text_equal(str_copy(arena, request.name), "simple"))
        return false;
    *out = route(arena, mirror, &request,
                 str_is_any_case(str_from(recursive), "true") || text_equal(recursive, "1"));
    return true;
}
