#include "builder/input/pip/pylock.h"

#include "builder/config/config_tree.h"
#include "builder/input/pip/requirements.h"
#include "core/base/buf.h"
#include "core/base/dotted.h"
#include "core/base/url.h"
#include "core/os/dir.h"

#define ALWAYS "os_name != ''"
#define NEVER "os_name == ''"

static bool is_word_char(char c) { return is_alnum(c) || c == '_'; }

static bool eat_word(Str *rest, const char *word) {
    Str ahead = str_trim_start(*rest);
    if (!str_is(str_take_while(&ahead, is_word_char), word))
        return false;
    *rest = ahead;
    return true;
}

/* Only a lock's markers can ask "'dev' in dependency_groups". It is answered here, for the default
 * groups and no extras. */
static const char *without_selections(Arena *arena, Str rest, const TextList *groups) {
    AUTO(buf_free) Buf out = {0};
    while (rest.len > 0) {
        buf_add(&out, str_take_until(&rest, "'\""));
        Str start = rest, name, ahead;
        if (rest.len == 0 ||
            !str_cut(str_skip(rest, 1), rest.ptr[0] == '"' ? "\"" : "'", &name, &rest)) {
            buf_add(&out, start);
            break;
        }
        ahead = rest;
        bool negated = eat_word(&ahead, "not"), asks = eat_word(&ahead, "in");
        bool of_groups = asks && eat_word(&ahead, "dependency_groups");
        if (of_groups || (asks && eat_word(&ahead, "extras"))) {
            bool selected = of_groups && list_has(groups, str_copy(arena, name));
            buf_add_text(&out, selected != negated ? ALWAYS : NEVER);
            rest = ahead;
        } else {
            buf_add(&out, str_head(start, start.len - rest.len));
        }
    }
    return str_copy(arena, buf_str(&out));
}

static bool is_operator_char(char c) { return is_one_of(c, "<>=!~"); }

static bool add_conditions(Reading *reading, const ConfigNode *holder, Err *err) {
    Arena *arena = reading->arena;
    const ConfigNode *python = config_get(holder, "requires-python"),
                     *places = config_get(holder, "environments");
    for (Str rest = str_from(config_text(python)), clause; str_next_word(&rest, ",", &clause);) {
        clause = str_trim(clause);
        Str op = str_take_while(&clause, is_operator_char);
        RequestedPackage requested = {.text = str_format(arena, "python_full_version %.*s '%.*s'",
                                                         STR_ARG(op), STR_ARG(str_trim(clause)))};
        reading->line = python->line;
        if (!reading_add(reading, &reading->request->conditions, requested, err))
            return false;
    }
    TextList markers = config_texts(arena, places);
    if (markers.len == 0)
        return true;
    reading->line = places->line;
    RequestedPackage requested = {
        .text = str_format(arena, "(%s)", list_join(arena, &markers, ") or ("))};
    return reading_add(reading, &reading->request->conditions, requested, err);
}

/* A path is of use only if it is there; the file may be found on an index all the same. */
static const char *place_of(const Reading *reading, const ConfigNode *file) {
    const char *path = config_get_text(file, "path"), *url = config_get_text(file, "url");
    path = path ? os_absolute_path(reading->arena, reading_path(reading, path)) : NULL;
    return path && (!url || os_stat(path).kind != OS_MISSING) ? path : url;
}

static bool add_file(const Reading *reading, const ConfigNode *file, RequestedPackage *requested,
                     Err *err) {
    Arena *arena = reading->arena;
    const char *hash =
        str_lower(arena, str_from(config_get_text(config_get(file, "hashes"), "sha256")));
    const char *place = place_of(reading, file);
    Digest digest;
    if (!digest_parse(str_from(hash), &digest) || !place) {
        err_set(err, ERR_INPUT, "a file of this package lacks its %s",
                place ? "SHA-256" : "url or path");
        return err_hint(err, "make the lock again");
    }
    list_add(arena, &requested->hashes, hash);
    if (place[0] != '/' || os_stat(place).kind == OS_FILE)
        list_add(arena, &requested->links,
                 str_format(arena, "%s#sha256=%s",
                            place[0] == '/' ? url_from_path(arena, place) : place, hash));
    return true;
}

static bool read_tree(const Reading *reading, const ConfigNode *package,
                      RequestedPackage *requested, Err *err) {
    Arena *arena = reading->arena;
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
    if (archive && !add_file(reading, archive, requested, err))
        return false;
    if (place[0] == '/' && (vcs || inside))
        place = url_from_path(arena, place);
    requested->links.len = 0;
    requested->address = vcs ? str_format(arena, "git+%s@%s", place, commit) : place;
    if (inside)
        requested->address = str_format(arena, "%s#subdirectory=%s", requested->address, inside);
    return true;
}

static bool read_package(const Reading *reading, const ConfigNode *package, const TextList *groups,
                         Err *err) {
    Arena *arena = reading->arena;
    const char *version = config_get_text(package, "version"),
               *marker = config_get_text(package, "marker");
    const ConfigNode *wheels = config_get(package, "wheels"), *sdist = config_get(package, "sdist");
    RequestedPackage requested = {.text = config_get_text(package, "name"), .alone = true};
    if (!requested.text)
        return err_set(err, ERR_INPUT, "this package has no name");
    if (!read_tree(reading, package, &requested, err) ||
        (sdist && !add_file(reading, sdist, &requested, err)))
        return false;
    for (size_t i = 0; i < config_length(wheels); i++)
        if (!add_file(reading, config_at(wheels, i), &requested, err))
            return false;
    if (!requested.address && requested.hashes.len == 0)
        return err_set(err, ERR_INPUT, "this package lists no file");
    requested.from_lock = true;
    if (version)
        requested.text = str_format(arena, "%s==%s", requested.text, version);
    if (marker)
        requested.text = str_format(arena, "%s; %s", requested.text,
                                    without_selections(arena, str_from(marker), groups));
    return reading_add(reading, reading->requirements, requested, err);
}

static bool read_project(Reading *reading, const ConfigNode *project, Err *err) {
    const ConfigNode *list = config_get(project, "dependencies");
    if (!list) {
        err_set(err, ERR_INPUT,
                "it is neither a pylock.toml nor a project that lists its dependencies");
        return err_hint(err,
                        "have the tool that manages it export a pylock.toml or a requirements.txt");
    }
    for (size_t i = 0; i < config_length(list); i++) {
        reading->line = config_at(list, i)->line;
        if (!requirement_add(reading, str_from(config_at(list, i)->text), &(TextList){0}, err))
            return false;
    }
    return add_conditions(reading, project, err);
}

static bool read_root(Reading *reading, const ConfigNode *root, Err *err) {
    const ConfigNode *format = config_get(root, "lock-version"),
                     *packages = config_get(root, "packages");
    TextList groups = config_texts(reading->arena, config_get(root, "default-groups"));
    if (!format)
        return read_project(reading, config_get(root, "project"), err);
    reading->line = format->line;
    if (dotted_part(format->text, 0) != 1) {
        err_set(err, ERR_INPUT, "only lock-version 1 can be read");
        return err_hint(err, "use a newer gapcrate, or export a requirements.txt");
    }
    for (size_t i = 0; i < config_length(packages); i++) {
        reading->line = config_at(packages, i)->line;
        if (!read_package(reading, config_at(packages, i), &groups, err))
            return false;
    }
    return add_conditions(reading, root, err);
}

bool pylock_parse(Reading *reading, Str text, Err *err) {
    const ConfigNode *root = NULL;
    return (config_from_toml(reading->arena, text, &root, err) && read_root(reading, root, err)) ||
           reading_fail(reading, err);
}
