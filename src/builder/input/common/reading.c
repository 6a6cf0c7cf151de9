#include "builder/input/common/reading.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/url.h"
#include "core/os/dir.h"

const char *reading_origin(const Reading *reading) {
    if (reading->line == 0)
        return reading->label;
    return msg_format(reading->arena, "%s, line %zu", reading->label, reading->line);
}

bool reading_fail(const Reading *reading, Err *err) {
    return reading->label && err_wrap(err, "%s", reading_origin(reading));
}

Reading reading_at(const Reading *reading, const ConfigNode *node) {
    Reading there = *reading;
    there.line = node ? node->line : 0;
    return there;
}

bool reading_fail_at(const Reading *reading, const ConfigNode *node, Err *err) {
    Reading there = reading_at(reading, node);
    return reading_fail(&there, err);
}

void reading_warn(const Reading *reading, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *text = msg_vformat(reading->arena, format, args);
    va_end(args);
    list_add(reading->arena, &reading->request->warnings,
             msg_format(reading->arena, "%s: %s", reading_origin(reading), text));
}

const char *reading_path(const Reading *reading, const char *path) {
    Arena *arena = reading->arena;
    if (!reading->path)
        return path;
    path = str_replace(arena, str_from(path), "\\", "/");
    if (path[0] == '~')
        return os_absolute_path(arena, path);
    return path_is_absolute(path) ? path
                                  : path_join(arena, path_parent(arena, reading->path), path);
}

const char *reading_absolute_path(const Reading *reading, const char *path) {
    return os_absolute_path(reading->arena, reading_path(reading, path));
}

const char *reading_name_index(const Reading *reading, const char *address) {
    map_put(reading->arena, &reading->request->addresses.origin_by_index, str_from(address),
            (void *)reading_origin(reading));
    return address;
}

void reading_limit_platforms(const Reading *reading, TextList names, const char *remedy) {
    VEC_PUSH(reading->arena, &reading->request->platform_limits,
             (PlatformLimit){.label = reading->label, .names = names, .remedy = remedy});
}

bool reading_add(const Reading *reading, RequestedPackages *requirements,
                 RequestedPackage requested, Err *err) {
    requested.origin = reading_origin(reading);
    requested.skipped_on |= reading->skipped_on;
    VEC_PUSH(reading->arena, requirements, requested);
    return requirements->len <=
               (size_t)LIMIT_PACKAGES * (reading->skipped_on ? PLATFORM_COUNT : 1) ||
           err_set(err, ERR_INPUT, "there are more packages than the limit of 20,000");
}

bool reading_switch(bool *out, const char *text, Err *err) {
    Str word = str_from(text);
    *out = str_is_any_case(word, "true") || str_is_any_case(word, "yes");
    return *out || str_is_any_case(word, "false") || str_is_any_case(word, "no") ||
           err_set(err, ERR_INPUT, "'%s' is neither true nor false", text);
}

static bool check_not_open(const Reading *from, const char *path, Err *err) {
    const char *absolute = os_absolute_path(from->arena, path);
    size_t depth = 0;
    for (const Reading *open = from; open && open->path; open = open->parent) {
        if (text_equal(os_absolute_path(from->arena, open->path), absolute)) {
            err_set(err, ERR_INPUT, "%s includes itself", open->label);
            return err_hint(err, "remove that line");
        }
        if (++depth >= LIMIT_NESTING)
            return err_set(err, ERR_INPUT, "files are nested deeper than the limit of 64");
    }
    return true;
}

bool reading_check_text(const Reading *reading, Str text, Err *err) {
    if (str_find(text, STR("\0")) == STR_NOT_FOUND)
        return true;
    err_set(err, ERR_INPUT, "%s is not a text file, or mixes UTF-16 with another encoding",
            reading->label);
    return err_hint(err, "save it as UTF-8");
}

bool reading_open(const Reading *from, const char *path, Reading *out, Str *text, Err *err) {
    Str local = str_from(path);
    if (str_eat(&local, "file://") ||
        str_eat(&local, "file:")) /* as old environment.yml files have it */
        path = url_to_path(from->arena, local);
    if (str_has(str_from(path), "://")) {
        err_set(err, ERR_INPUT, "a file of requirements cannot be read from an address");
        return err_hint(err, "download it, and name the copy");
    }
    *out = (Reading){.arena = from->arena,
                     .request = from->request,
                     .requirements = from->requirements,
                     .path = reading_path(from, path),
                     .label = from->path ? path : path_name(path),
                     .parent = from,
                     .skipped_on = from->skipped_on};
    if (!check_not_open(from, out->path, err) ||
        !os_read_file(from->arena, out->path, LIMIT_RECIPE_BYTES, text, err))
        return false;
    list_add(from->arena, &from->request->files, out->path);
    *text = text_decode(from->arena, *text);
    return reading_check_text(out, *text, err);
}

bool document_parse(const Reading *reading, Str text, bool is_yaml, Document *out, Err *err) {
    Arena *arena = reading->arena;
    *out = (Document){.reading = reading_at(reading, NULL),
                      .text = text,
                      .folder = os_absolute_path(arena, path_parent(arena, reading->path))};
    return (is_yaml ? config_from_yaml : config_from_toml)(arena, text, &out->root, err) ||
           reading_fail(&out->reading, err);
}

bool document_exists(const char *folder, const char *name) {
    AUTO(arena_free) Arena scratch = {0};
    return os_stat(path_join(&scratch, folder, name)).kind == OS_FILE;
}

bool document_open(const Reading *from, const char *folder, const char *name, Document *out,
                   Err *err) {
    Arena *arena = from->arena;
    Reading top = {.arena = arena,
                   .request = from->request,
                   .requirements = from->requirements,
                   .skipped_on = from->skipped_on};
    Reading inner;
    Str text, file = str_from(name);
    if (!reading_open(&top, path_join(arena, folder, name), &inner, &text, err))
        return false;
    inner.parent = NULL;
    inner.extras = from->extras;
    if (!text_equal(folder, os_absolute_path(arena, ".")))
        inner.label = path_join(arena, path_name(folder), name);
    bool is_yaml = str_ends(file, ".yml") || str_ends(file, ".yaml") || str_is(file, "pixi.lock") ||
                   str_is(file, "Pipfile.lock");
    /* JSON is YAML too, but for its tabs. */
    if (str_is(file, "Pipfile.lock"))
        text = str_from(str_replace(arena, text, "\t", " "));
    return document_parse(&inner, text, is_yaml, out, err);
}
