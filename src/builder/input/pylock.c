#include "builder/input/pylock.h"

#include "builder/config/config_tree.h"
#include "builder/input/requirements.h"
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

static bool add_conditions(Reading *reading, const DocNode *holder, Err *err) {
    Arena *arena = reading->arena;
    const DocNode *python = doc_get(holder, "requires-python"),
                  *places = doc_get(holder, "environments");
    for (Str rest = str_from(doc_text(python)), clause; str_next_word(&rest, ",", &clause);) {
        clause = str_trim(clause);
        Str op = str_take_while(&clause, is_operator_char);
        Want want = {str_format(arena, "python_full_version %.*s '%.*s'", STR_ARG(op),
                                STR_ARG(str_trim(clause)))};
        reading->line = python->line;
        if (!reading_add(reading, &reading->request->conditions, want, err))
            return false;
    }
    TextList markers = doc_texts(arena, places);
    if (markers.len == 0)
        return true;
    reading->line = places->line;
    Want want = {str_format(arena, "(%s)", list_join(arena, &markers, ") or ("))};
    return reading_add(reading, &reading->request->conditions, want, err);
}

/* A path is of use only if it is there; the file may be found on an index all the same. */
static const char *place_of(const Reading *reading, const DocNode *file) {
    const char *path = doc_get_text(file, "path"), *url = doc_get_text(file, "url");
    path = path ? os_absolute_path(reading->arena, reading_path(reading, path)) : NULL;
    return path && (!url || os_stat(path).kind != OS_MISSING) ? path : url;
}

static bool add_file(const Reading *reading, const DocNode *file, Want *want, Err *err) {
    Arena *arena = reading->arena;
    const char *hash = str_lower(arena, str_from(doc_get_text(doc_get(file, "hashes"), "sha256")));
    const char *place = place_of(reading, file);
    Digest digest;
    if (!digest_parse(str_from(hash), &digest) || !place) {
        err_set(err, ERR_INPUT, "a file of this package lacks its %s",
                place ? "SHA-256" : "url or path");
        return err_hint(err, "make the lock again");
    }
    list_add(arena, &want->hashes, hash);
    if (place[0] != '/' || os_stat(place).kind == OS_FILE)
        list_add(arena, &want->links,
                 str_format(arena, "%s#sha256=%s",
                            place[0] == '/' ? url_from_path(arena, place) : place, hash));
    return true;
}

static bool read_tree(const Reading *reading, const DocNode *package, Want *want, Err *err) {
    Arena *arena = reading->arena;
    const DocNode *vcs = doc_get(package, "vcs"), *archive = doc_get(package, "archive");
    const DocNode *tree = vcs ? vcs : archive ? archive : doc_get(package, "directory");
    const char *commit = doc_get_text(vcs, "commit-id"),
               *inside = doc_get_text(tree, "subdirectory");
    const char *place = place_of(reading, tree);
    if (!tree)
        return true;
    if (!place || (vcs && (!commit || !text_equal(doc_get_text(vcs, "type"), "git"))))
        return err_set(err, ERR_INPUT,
                       "this package's source is not a path, a URL or a git commit");
    if (archive && !add_file(reading, archive, want, err))
        return false;
    if (place[0] == '/' && (vcs || inside))
        place = url_from_path(arena, place);
    want->links.len = 0;
    want->address = vcs ? str_format(arena, "git+%s@%s", place, commit) : place;
    if (inside)
        want->address = str_format(arena, "%s#subdirectory=%s", want->address, inside);
    return true;
}

static bool read_package(const Reading *reading, const DocNode *package, const TextList *groups,
                         Err *err) {
    Arena *arena = reading->arena;
    const char *version = doc_get_text(package, "version"),
               *marker = doc_get_text(package, "marker");
    const DocNode *wheels = doc_get(package, "wheels"), *sdist = doc_get(package, "sdist");
    Want want = {.text = doc_get_text(package, "name"), .alone = true};
    if (!want.text)
        return err_set(err, ERR_INPUT, "this package has no name");
    if (!read_tree(reading, package, &want, err) ||
        (sdist && !add_file(reading, sdist, &want, err)))
        return false;
    for (size_t i = 0; i < doc_length(wheels); i++)
        if (!add_file(reading, doc_at(wheels, i), &want, err))
            return false;
    if (!want.address && want.hashes.len == 0)
        return err_set(err, ERR_INPUT, "this package lists no file");
    want.from_lock = true;
    if (version)
        want.text = str_format(arena, "%s==%s", want.text, version);
    if (marker)
        want.text = str_format(arena, "%s; %s", want.text,
                               without_selections(arena, str_from(marker), groups));
    return reading_add(reading, reading->wants, want, err);
}

static bool read_project(Reading *reading, const DocNode *project, Err *err) {
    const DocNode *list = doc_get(project, "dependencies");
    if (!list) {
        err_set(err, ERR_INPUT,
                "it is neither a pylock.toml nor a project that lists its dependencies");
        return err_hint(err,
                        "have the tool that manages it export a pylock.toml or a requirements.txt");
    }
    for (size_t i = 0; i < doc_length(list); i++) {
        reading->line = doc_at(list, i)->line;
        if (!requirement_add(reading, str_from(doc_at(list, i)->text), &(TextList){0}, err))
            return false;
    }
    return add_conditions(reading, project, err);
}

static bool read_root(Reading *reading, const DocNode *root, Err *err) {
    const DocNode *format = doc_get(root, "lock-version"), *packages = doc_get(root, "packages");
    TextList groups = doc_texts(reading->arena, doc_get(root, "default-groups"));
    if (!format)
        return read_project(reading, doc_get(root, "project"), err);
    reading->line = format->line;
    if (dotted_part(format->text, 0) != 1) {
        err_set(err, ERR_INPUT, "only lock-version 1 can be read");
        return err_hint(err, "use a newer gapcrate, or export a requirements.txt");
    }
    for (size_t i = 0; i < doc_length(packages); i++) {
        reading->line = doc_at(packages, i)->line;
        if (!read_package(reading, doc_at(packages, i), &groups, err))
            return false;
    }
    return add_conditions(reading, root, err);
}

bool pylock_parse(Reading *reading, Str text, Err *err) {
    const DocNode *root = NULL;
    return (doc_from_toml(reading->arena, text, &root, err) && read_root(reading, root, err)) ||
           reading_fail(reading, err);
}
