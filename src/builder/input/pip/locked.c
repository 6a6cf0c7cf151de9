#include "builder/input/pip/locked.h"

#include "builder/cache/named_hash.h"
#include "builder/input/common/parts.h"
#include "builder/input/pip/requirements.h"
#include "core/base/url.h"
#include "core/os/dir.h"
#include "core/os/process.h"

static bool is_remote(const char *place) {
    return str_has(str_from(place), "://") && !url_is_file(place);
}

static const char *path_of(const Reading *reading, const char *place) {
    return reading_absolute_path(reading, requirement_local_path(reading->arena, place));
}

bool locked_add_hash(Arena *arena, LockedProject *project, const char *hash, Err *err) {
    Str algorithm, hex;
    str_cut(str_from(hash), ":", &algorithm, &hex);
    const char *listed = hash_listed_form(arena, algorithm, hex);
    if (listed)
        list_add(arena, &project->hashes, listed);
    if (listed || !hash)
        return true;
    err_set(err, ERR_INPUT, "'%s' is not a hash that gapcrate can check, such as a SHA-256", hash);
    return err_hint(err, "make the lock again");
}

bool locked_add_file(const Reading *reading, LockedProject *project, const char *place,
                     const char *hash, Err *err) {
    Arena *arena = reading->arena;
    if (!place) {
        err_set(err, ERR_INPUT, "a file of this package lacks its url or path");
        return err_hint(err, "make the lock again");
    }
    if (!locked_add_hash(arena, project, hash, err))
        return false;
    /* With a hash, a file that is not there may be found on an index all the same. */
    if (!is_remote(place) && hash && os_stat(path_of(reading, place)).kind != OS_FILE)
        return true;
    Str link = str_from(is_remote(place) ? place : url_from_path(arena, path_of(reading, place)));
    link = str_take_until(&link, "#");
    list_add(arena, &project->links,
             str_format(arena, "%.*s%s%s", STR_ARG(link), hash ? "#" : "",
                        str_lower(arena, str_from(str_replace(arena, str_from(hash), ":", "=")))));
    return true;
}

static void add_subdirectory(Arena *arena, LockedProject *project, const char *subdirectory) {
    if (str_from(subdirectory).len > 0)
        project->address = str_format(arena, "%s#subdirectory=%s", project->address, subdirectory);
}

bool locked_set_address(const Reading *reading, LockedProject *project, const char *place,
                        const char *subdirectory, Err *err) {
    Arena *arena = reading->arena;
    project->address = is_remote(place) ? place : path_of(reading, place);
    if (is_remote(place) && !requirement_check_address(arena, &project->address, err))
        return false;
    if (!is_remote(place) && subdirectory)
        project->address = url_from_path(arena, project->address);
    add_subdirectory(arena, project, subdirectory);
    return true;
}

bool locked_set_git(const Reading *reading, LockedProject *project, const char *place,
                    const char *revision, const char *subdirectory, Err *err) {
    Arena *arena = reading->arena;
    Str url = str_from(place);
    str_eat(&url, "git+");
    if (!str_has(url, ":"))
        url = str_from(url_from_path(arena, path_of(reading, url.ptr)));
    project->address =
        str_format(arena, "git+%s%s%s", url.ptr, revision ? "@" : "", revision ? revision : "");
    if (!requirement_check_address(arena, &project->address, err))
        return false;
    add_subdirectory(arena, project, subdirectory);
    return true;
}

bool locked_set_uv_git(const Reading *reading, LockedProject *project, const char *text, Err *err) {
    Arena *arena = reading->arena;
    const char *revision = NULL, *subdirectory = NULL;
    Str url, query, commit;
    str_cut(str_from(text), "#", &url, &commit);
    str_cut(url, "?", &url, &query);
    for (Str field, key, value; str_next(&query, '&', &field);) {
        str_cut(field, "=", &key, &value);
        if (str_is(key, "subdirectory"))
            subdirectory = url_decode(arena, value);
        else if (str_is(key, "rev") || str_is(key, "tag") || str_is(key, "branch"))
            revision = url_decode(arena, value);
    }
    return locked_set_git(reading, project, str_copy(arena, url),
                          commit.len > 0 ? str_copy(arena, commit) : revision, subdirectory, err);
}

static const char *first_of(const ConfigNode *table, TextList keys) {
    const char *text = NULL;
    for (size_t i = 0; !text && i < keys.len; i++)
        text = config_get_text(table, keys.items[i]);
    return text;
}

bool locked_set_from_table(const Reading *reading, LockedProject *project, const ConfigNode *table,
                           Err *err) {
    const char *subdirectory = config_get_text(table, "subdirectory"),
               *git = config_get_text(table, "git");
    const char *place = first_of(table, LIST_OF("path", "url", "file"));
    if (first_of(table, LIST_OF("hg", "svn", "bzr"))) {
        err_set(err, ERR_INPUT, "%s comes from a repository that is not a git repository",
                project->name);
        return err_hint(err, "check the project out yourself, and name its folder");
    }
    if (git)
        return locked_set_git(reading, project, git,
                              first_of(table, LIST_OF("rev", "tag", "branch", "ref")), subdirectory,
                              err);
    return !place || locked_set_address(reading, project, place, subdirectory, err);
}

bool locked_add_source(const Reading *reading, const LockedProject *project, const char *marker,
                       Err *err) {
    Arena *arena = reading->arena;
    Reading there = reading_at(reading, project->node);
    RequestedPackage source = {.text = with_marker(arena, project->name, marker),
                               .address = project->address,
                               .index = project->address ? NULL : project->index};
    if (source.index)
        list_add_once(arena, &reading->request->addresses.pinned_indexes, source.index);
    return !(source.address || source.index) ||
           reading_add(&there, &reading->request->sources, source, err);
}

bool locked_add(const Reading *reading, const LockedProject *project, const char *marker,
                Err *err) {
    Arena *arena = reading->arena;
    Reading there = reading_at(reading, project->node);
    if (!project->name)
        return err_set(err, ERR_INPUT, "this package has no name");
    if (!project->address && project->hashes.len + project->links.len == 0 && !project->version)
        return err_set(err, ERR_INPUT, "this package lists no file");
    /* What is built from a folder or a repository may work out its version anew. */
    bool is_tree = project->address && (str_starts(str_from(project->address), "git+") ||
                                        os_stat(project->address).kind == OS_DIRECTORY);
    const char *text = project->version && !is_tree
                           ? str_format(arena, "%s==%s", project->name, project->version)
                           : project->name;
    RequestedPackage requested = {.text = with_marker(arena, text, marker),
                                  .address = project->address,
                                  .hashes = is_tree ? (TextList){0} : project->hashes,
                                  .links = project->address ? (TextList){0} : project->links,
                                  .from_lock = true,
                                  .alone = true};
    return reading_add(&there, reading->requirements, requested, err) &&
           (project->address || locked_add_source(reading, project, marker, err));
}

static const char *login_part(Arena *arena, const char *prefix, const char *name,
                              const char *part) {
    const char *setting =
        str_replace(arena, str_from(str_format(arena, "%s_%s", name, part)), ".", "_");
    return os_env(str_env_name(arena, prefix, setting));
}

const char *index_with_login(const Reading *reading, const char *address, const char *prefix,
                             const char *name) {
    Arena *arena = reading->arena;
    UrlParts parts;
    if (!str_has(str_from(address), "://"))
        return reading_absolute_path(reading, address);
    const char *user = name ? login_part(arena, prefix, name, "username") : NULL;
    const char *password = name ? login_part(arena, prefix, name, "password") : NULL;
    if (!(user || password) || !url_split(address, &parts))
        return address;
    return str_format(arena, "%.*s://%s:%s@%.*s%.*s", STR_ARG(parts.scheme),
                      url_encode(arena, str_from(user), ""),
                      url_encode(arena, str_from(password), ""), STR_ARG(parts.host_port),
                      STR_ARG(parts.path));
}
