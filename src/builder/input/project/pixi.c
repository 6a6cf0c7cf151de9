/* A project as `pixi install` installs it, and pixi.lock in the formats 4 to 7. */
#include "builder/input/project/pixi.h"

#include "builder/input/common/parts.h"
#include "builder/input/conda/conda_spec.h"
#include "builder/input/pip/locked.h"
#include "builder/input/project/covers.h"
#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/model/python_text.h"

typedef struct {
    const Document *lock;
    Arena *arena;
    Map package_by_place;
    TextList provided; /* the Python projects in conda's packages */
} PixiLock;

typedef VEC(const ConfigNode *) Packages;

/* The key that has it says which kind it is, but before format 6. */
static const char *place_of(const ConfigNode *package) {
    static const char *const keys[] = {"conda", "pypi", "url", "path"};
    for (size_t i = 0; i < COUNT(keys); i++)
        if (config_get_text(package, keys[i]))
            return config_get_text(package, keys[i]);
    return NULL;
}

static bool add_wheel(const Reading *reading, const ConfigNode *package, Err *err) {
    const char *sha256 = config_get_text(package, "sha256");
    const char *hash = sha256 ? str_format(reading->arena, "sha256:%s", sha256) : NULL;
    Str place = str_from(place_of(package));
    LockedProject project = {.name = config_get_text(package, "name"),
                             .version = config_get_text(package, "version"),
                             .node = package};
    if (str_starts(place, "git+"))
        return locked_set_uv_git(reading, &project, place.ptr, err) &&
               locked_add(reading, &project, NULL, err);
    if ((str_eat(&place, "direct+") || !str_has(place, "://")) &&
        !locked_set_address(reading, &project, place.ptr, NULL, err))
        return false;
    if (reading->request->parts.omits_project &&
        text_equal(project.address, reading_absolute_path(reading, ".")))
        return true;
    return locked_add_file(reading, &project, place.ptr, hash, err) &&
           locked_add(reading, &project, NULL, err);
}

static void note_provided(PixiLock *pixi, const ConfigNode *package) {
    TextList purls = config_texts(pixi->arena, config_get(package, "purls"));
    for (size_t i = 0; i < purls.len; i++) {
        Str purl = str_from(purls.items[i]);
        if (str_eat(&purl, "pkg:pypi/"))
            list_add_once(pixi->arena, &pixi->provided,
                          project_name(pixi->arena, str_take_until(&purl, "?@")));
    }
}

static bool add_rows(PixiLock *pixi, const ConfigNode *rows, const Platform *platform, Err *err) {
    for (size_t i = 0; i < config_length(rows); i++) {
        const ConfigNode *row = config_at(rows, i),
                         *package = map_get(&pixi->package_by_place, str_from(place_of(row)));
        Reading there = reading_at(&pixi->lock->reading, row);
        there.skipped_on |= ALL_PLATFORMS ^ platform_bit(platform);
        if (!place_of(row) || !package) {
            err_set(err, ERR_INPUT, "this is not a conda or pip package that the lock describes");
            err_hint(err, "gapcrate does not build conda packages from source; publish it to a "
                          "channel, and run `pixi lock`");
            return reading_fail(&there, err);
        }
        note_provided(pixi, package);
        if (config_get(row, "conda")
                ? !conda_locked_add(&there, place_of(row), config_get_text(package, "sha256"),
                                    config_get_text(package, "md5"), err)
                : !add_wheel(&there, package, err))
            return reading_fail(&there, err);
    }
    return true;
}

/* From format 7 on, a platform may have a name of its own. */
static const char *subdir_of(const Document *lock, const char *name) {
    const ConfigNode *list = config_get(lock->root, "platforms");
    for (size_t i = 0; i < config_length(list); i++)
        if (text_equal(config_get_text(config_at(list, i), "name"), name) &&
            config_get_text(config_at(list, i), "subdir"))
            return config_get_text(config_at(list, i), "subdir");
    return name;
}

static const char *name_of(Arena *arena, const ConfigNode *package) {
    Str name = str_from(path_name(place_of(package))), dropped;
    for (int dashes = 0; dashes < 2; dashes++)
        str_cut_last(name, '-', &name, &dropped);
    return project_name(arena, config_get_text(package, "name")
                                   ? str_from(config_get_text(package, "name"))
                                   : name);
}

static void add_first_word(Arena *arena, const char *line, TextList *names) {
    Str text = str_from(line), channel, after;
    if (str_cut(text, "::", &channel, &after) && !str_has(channel, "["))
        text = after;
    list_add_once(arena, names, project_name(arena, str_take_while(&text, is_name_char)));
}

/* Markers are passed over, so more is reached than pixi would reach, and never less. */
static bool check_all_are_needed(const PixiLock *pixi, const ConfigNode *rows,
                                 const Request *wanted, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    TextList needed = {0};
    Map package_by_name = {0};
    for (size_t i = 0; i < wanted->conda.len + wanted->pip.len; i++)
        add_first_word(&scratch,
                       i < wanted->conda.len ? wanted->conda.items[i].text
                                             : wanted->pip.items[i - wanted->conda.len].text,
                       &needed);
    for (size_t i = 0; i < config_length(rows); i++) {
        const ConfigNode *package =
            map_get(&pixi->package_by_place, str_from(place_of(config_at(rows, i))));
        Str name = str_from(name_of(&scratch, package));
        if (!map_get(&package_by_name, name))
            map_put(&scratch, &package_by_name, name, ARENA_NEW(&scratch, Packages, 1));
        VEC_PUSH(&scratch, (Packages *)map_get(&package_by_name, name), package);
    }
    for (size_t i = 0; i < needed.len; i++) {
        const Packages *namesakes = map_get(&package_by_name, str_from(needed.items[i]));
        for (size_t k = 0; namesakes && k < namesakes->len; k++) {
            TextList lines = config_texts(
                &scratch, config_get(namesakes->items[k], config_get(namesakes->items[k], "depends")
                                                              ? "depends"
                                                              : "requires_dist"));
            for (size_t line = 0; line < lines.len; line++)
                add_first_word(&scratch, lines.items[line], &needed);
        }
    }
    for (size_t i = 0; i < config_length(rows); i++) {
        const char *name = name_of(
            &scratch, map_get(&pixi->package_by_place, str_from(place_of(config_at(rows, i)))));
        /* Early releases of pixi gave every Python pip. */
        if (!list_has(&needed, name) && !list_has(&LIST_OF("pip", "setuptools", "wheel"), name))
            return fail_stale_lock(pixi->lock, PIXI_LOCK_COMMAND, err,
                                   "it has %s, which nothing asks for any more", name);
    }
    return true;
}

static bool check_fits(const PixiLock *pixi, const Document *manifest, const char *name,
                       const ConfigNode *by_platform, const TextList *subdirs, Err *err) {
    Document trial = document_on_trial(manifest);
    trial.reading.request->parts.omits_project = false;
    if (!pixi_manifest_add(&trial, name, true, err))
        return false;
    const Request *wanted = trial.reading.request;
    TextList provided = pixi->provided;
    for (size_t i = 0; manifest->reading.request->parts.omits_project && i < wanted->sources.len;
         i++)
        if (text_equal(wanted->sources.items[i].address, manifest->folder))
            add_first_word(pixi->arena, wanted->sources.items[i].text, &provided);
    if (!lock_check_covers(pixi->lock, &trial, platforms_named(subdirs), &provided,
                           PIXI_LOCK_COMMAND, err))
        return false;
    for (size_t i = 0; i < subdirs->len; i++)
        if (platform_find(subdirs->items[i]) &&
            !check_all_are_needed(pixi, by_platform->children.items[i].value, wanted, err))
            return false;
    return true;
}

static bool read_lock(const ProjectFiles *files, const char *name, Err *err) {
    const Document *lock = files->lock;
    PixiLock pixi = {.lock = lock, .arena = lock->reading.arena};
    const ConfigNode *format = config_get(lock->root, "version"),
                     *packages = config_get(lock->root, "packages");
    const ConfigNode *environments = config_get(lock->root, "environments"),
                     *by_platform = config_get(config_get(environments, name), "packages");
    TextList offered = {0}, subdirs = {0};
    if (!list_has(&LIST_OF("4", "5", "6", "7"), config_text(format)))
        return fail_lock_format(lock, format, N_("4 to 7"), PIXI_LOCK_COMMAND, err);
    for (size_t i = 0; i < config_key_count(environments); i++)
        list_add(pixi.arena, &offered, environments->children.items[i].key->text);
    if (!parts_check_offered(&lock->reading, "environment", &LIST_OF(name), &offered, err))
        return false;
    for (size_t i = 0; i < config_length(packages); i++)
        if (place_of(config_at(packages, i)))
            map_put(pixi.arena, &pixi.package_by_place, str_from(place_of(config_at(packages, i))),
                    (void *)config_at(packages, i));
    for (size_t i = 0; i < config_key_count(by_platform); i++) {
        const char *subdir = subdir_of(lock, by_platform->children.items[i].key->text);
        if (platform_find(subdir) && list_has(&subdirs, subdir)) {
            err_set(err, ERR_INPUT, "%s: the environment '%s' has more than one platform for %s",
                    lock->reading.label, name, subdir);
            return err_hint(err, "make an environment with only the one that you mean, and name it "
                                 "with --environment");
        }
        list_add(pixi.arena, &subdirs, subdir);
        if (platform_find(subdir) &&
            !add_rows(&pixi, by_platform->children.items[i].value, platform_find(subdir), err))
            return false;
    }
    reading_limit_platforms(&lock->reading, subdirs,
                            N_("add it with `pixi workspace platform add`"));
    return !files->manifest || check_fits(&pixi, files->manifest, name, by_platform, &subdirs, err);
}

bool pixi_read(const ProjectFiles *files, Err *err) {
    const Reading *reading = files->manifest ? &files->manifest->reading : &files->lock->reading;
    OptionalParts *parts = &reading->request->parts;
    const char *name = parts->environment ? parts->environment : "default";
    parts->took_environment = true;
    if (reading->extras.len + parts->extras.len + parts->groups.len > 0) {
        err_set(err, ERR_INPUT,
                "%s is a pixi project, which has environments instead of extras and groups",
                reading->label);
        return err_hint(err, "name an environment with --environment");
    }
    if (files->lock ? !read_lock(files, name, err)
                    : !pixi_manifest_add(files->manifest, name, false, err))
        return false;
    return !files->manifest || pixi_activation_add(files->manifest, name, err);
}
