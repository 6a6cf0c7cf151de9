#include "builder/input/pip/pylock.h"

#include "builder/cache/named_hash.h"
#include "builder/input/common/parts.h"
#include "builder/input/pip/locked.h"
#include "core/base/dotted.h"
#include "core/os/dir.h"

/* A path is of use only if it is there. */
static const char *place_of(const Reading *reading, const ConfigNode *file) {
    const char *path = config_get_text(file, "path"), *url = config_get_text(file, "url");
    return path && (!url || os_stat(reading_path(reading, path)).kind != OS_MISSING) ? path : url;
}

/* SHA-256 if it is there, since indexes list that one, and otherwise the longest. `*out` is NULL
 * for a file that its index gave no hash. */
static bool choose_hash(Arena *arena, const ConfigNode *file, const char **out, Err *err) {
    const ConfigNode *hashes = config_get(file, "hashes");
    size_t longest = 0;
    *out = NULL;
    for (size_t i = 0; i < config_key_count(hashes); i++) {
        Str algorithm = str_from(hashes->children.items[i].key->text),
            hex = str_from(hashes->children.items[i].value->text);
        size_t strength = str_is_any_case(algorithm, "sha256")      ? SIZE_MAX
                          : hash_listed_form(arena, algorithm, hex) ? hex.len
                                                                    : 0;
        if (strength > longest)
            *out = str_format(arena, "%s:%s", algorithm.ptr, hex.ptr);
        longest = MAX(longest, strength);
    }
    if (hashes && (longest >= 56 || config_key_count(hashes) == 0))
        return true;
    err_set(err, ERR_INPUT, "a file of this package lacks its SHA-256, or another strong hash");
    return err_hint(err, "make the lock again");
}

static bool add_file(const Reading *reading, const ConfigNode *file, LockedProject *project,
                     Err *err) {
    const char *hash = NULL;
    return choose_hash(reading->arena, file, &hash, err) &&
           locked_add_file(reading, project, place_of(reading, file), hash, err);
}

static bool read_tree(const Reading *reading, const ConfigNode *package, LockedProject *project,
                      Err *err) {
    const ConfigNode *vcs = config_get(package, "vcs"), *archive = config_get(package, "archive");
    const ConfigNode *tree = vcs ? vcs : archive ? archive : config_get(package, "directory");
    const char *commit = config_get_text(vcs, "commit-id"),
               *inside = config_get_text(tree, "subdirectory");
    const char *place = place_of(reading, tree);
    if (!tree)
        return true;
    if (!place || (vcs && (!commit || !text_equal(config_get_text(vcs, "type"), "git"))))
        return err_set(err, ERR_INPUT,
                       "this package's source is not a path, a URL or a git commit");
    if (archive && !add_file(reading, archive, project, err))
        return false;
    return vcs ? locked_set_git(reading, project, place, commit, inside, err)
               : locked_set_address(reading, project, place, inside, err);
}

static bool read_package(const Reading *reading, const ConfigNode *package, const char *marker,
                         Err *err) {
    const ConfigNode *wheels = config_get(package, "wheels"), *sdist = config_get(package, "sdist");
    LockedProject project = {.name = config_get_text(package, "name"),
                             .version = config_get_text(package, "version"),
                             .node = package};
    if (!read_tree(reading, package, &project, err) ||
        (sdist && !add_file(reading, sdist, &project, err)))
        return false;
    for (size_t i = 0; i < config_length(wheels); i++)
        if (!add_file(reading, config_at(wheels, i), &project, err))
            return false;
    if (project.name && !project.address && project.hashes.len + project.links.len == 0)
        return err_set(err, ERR_INPUT, "this package lists no file");
    return locked_add(reading, &project, marker, err);
}

static TextList names_under(Arena *arena, const ConfigNode *root, const char *key) {
    TextList names = {0}, texts = config_texts(arena, config_get(root, key));
    for (size_t i = 0; i < texts.len; i++)
        parts_add_names(arena, str_from(texts.items[i]), &names);
    return names;
}

bool pylock_read(const Document *lock, Err *err) {
    const Reading *reading = &lock->reading;
    Arena *arena = reading->arena;
    const ConfigNode *format = config_get(lock->root, "lock-version"),
                     *packages = config_get(lock->root, "packages");
    const ConfigNode *python = config_get(lock->root, "requires-python"),
                     *places = config_get(lock->root, "environments");
    TextList extras = parts_take_extras(reading), groups = parts_take_groups(reading),
             markers = config_texts(arena, places);
    TextList offered_extras = names_under(arena, lock->root, "extras"),
             offered_groups = names_under(arena, lock->root, "dependency-groups");
    TextList defaults = names_under(arena, lock->root, "default-groups");
    if (dotted_part(config_text(format), 0) != 1) {
        err_set(err, ERR_INPUT, "only lock-version 1 can be read");
        err_hint(err, "use a newer gapcrate, or export a requirements.txt");
        return reading_fail_at(reading, format, err);
    }
    if (!parts_check_offered(reading, "extra", &extras, &offered_extras, err) ||
        !parts_check_offered(reading, "group", &groups, &offered_groups, err))
        return false;
    list_add_all(arena, &groups, &defaults);
    for (size_t i = 0; i < config_length(packages); i++) {
        const ConfigNode *package = config_at(packages, i);
        const char *marker =
            marker_with_parts(arena, config_get_text(package, "marker"), &extras, &groups);
        if (!read_package(reading, package, marker, err))
            return reading_fail_at(reading, package, err);
    }
    return condition_add(reading, python, marker_of_python(arena, config_text(python)), err) &&
           condition_add(reading, places, marker_or(arena, &markers), err);
}
