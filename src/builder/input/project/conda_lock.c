/* conda-lock.yml, in format 1. Its categories other than "main" are extras or groups alike. */
#include "builder/config/conda_config.h"
#include "builder/input/common/parts.h"
#include "builder/input/conda/conda_file.h"
#include "builder/input/conda/conda_spec.h"
#include "builder/input/pip/locked.h"
#include "builder/input/project/covers.h"
#include "core/base/path.h"
#include "core/model/python_text.h"

#define CONDA_LOCK_COMMAND "conda-lock lock"

static bool add_wheel(const Reading *reading, const ConfigNode *package, const char *url,
                      Err *err) {
    Arena *arena = reading->arena;
    const ConfigNode *hashes = config_get(package, "hash");
    const char *algorithm = str_from(config_get_text(hashes, "sha256")).len > 0 ? "sha256" : "md5",
               *hex = config_get_text(hashes, algorithm);
    LockedProject project = {.name = config_get_text(package, "name"),
                             .version = config_get_text(package, "version"),
                             .node = package};
    if (str_starts(str_from(url), "git+")) /* whose hash is its commit */
        return locked_set_git(reading, &project, url, NULL, NULL, err) &&
               locked_add(reading, &project, NULL, err);
    if (config_get(package, "source") && !locked_set_address(reading, &project, url, NULL, err))
        return false;
    return locked_add_file(
               reading, &project, url,
               str_from(hex).len > 0 ? str_format(arena, "%s:%s", algorithm, hex) : NULL, err) &&
           locked_add(reading, &project, NULL, err);
}

static bool add_package(const Reading *reading, const ConfigNode *package, Err *err) {
    const char *manager = config_get_text(package, "manager"),
               *url = conda_expand_variables(reading->arena, config_get_text(package, "url"));
    const ConfigNode *hashes = config_get(package, "hash");
    if (!url || !list_has(&LIST_OF("conda", "pip"), manager))
        return err_set(err, ERR_INPUT, "this package has no url, or is neither conda's nor pip's");
    if (text_equal(manager, "pip"))
        return add_wheel(reading, package, url, err);
    return conda_locked_add(reading, url, config_get_text(hashes, "sha256"),
                            config_get_text(hashes, "md5"), err);
}

static bool is_wanted(Arena *arena, const ConfigNode *package, const TextList *wanted,
                      TextList *offered) {
    TextList own = config_texts(
        arena, config_get(package, config_get(package, "categories") ? "categories" : "category"));
    bool is_in_one = own.len == 0;
    for (size_t i = 0; i < own.len; i++) {
        const char *category = project_name(arena, str_from(own.items[i]));
        list_add_once(arena, offered, category);
        is_in_one |= text_equal(category, "main") || list_has(wanted, category);
    }
    return is_in_one;
}

static bool add_packages(const Document *lock, Err *err) {
    Arena *arena = lock->reading.arena;
    const ConfigNode *packages = config_get(lock->root, "package");
    TextList wanted = parts_take_extras(&lock->reading), groups = parts_take_groups(&lock->reading),
             offered = {0};
    Map seen = {0}; /* a package is listed once for each of its categories */
    list_add_all(arena, &wanted, &groups);
    for (size_t i = 0; i < config_length(packages); i++) {
        const ConfigNode *package = config_at(packages, i);
        const Platform *platform = platform_find(config_get_text(package, "platform"));
        Reading there = reading_at(&lock->reading, package);
        if (!is_wanted(arena, package, &wanted, &offered) || !platform)
            continue;
        Str key = str_from(str_format(arena, "%s %s", platform->name,
                                      str_from(config_get_text(package, "url")).ptr));
        there.skipped_on |= ALL_PLATFORMS ^ platform_bit(platform);
        if (!map_get(&seen, key) && !add_package(&there, package, err))
            return reading_fail(&there, err);
        map_put(arena, &seen, key, &seen);
    }
    return parts_check_offered(&lock->reading, "category", &wanted, &offered, err);
}

bool conda_lock_read(const ProjectFiles *files, Err *err) {
    const Document *lock = files->lock, *manifest = files->manifest;
    Arena *arena = lock->reading.arena;
    const ConfigNode *format = config_get(lock->root, "version");
    TextList names = config_texts(arena, config_find(lock->root, "metadata.platforms"));
    TextList sources = config_texts(arena, config_find(lock->root, "metadata.sources"));
    if (!text_equal(config_text(format), "1"))
        return fail_lock_format(lock, format, "1", CONDA_LOCK_COMMAND, err);
    reading_limit_platforms(&lock->reading, names,
                            N_("add the platform with `conda-lock lock -p`"));
    if (!add_packages(lock, err))
        return false;
    /* With several sources, a later one may override the first. */
    if (!manifest || sources.len != 1 ||
        !text_equal(path_name(sources.items[0]), path_name(manifest->reading.path))) {
        if (sources.len > 0 && document_exists(lock->folder, sources.items[0]))
            reading_warn(&lock->reading,
                         "gapcrate cannot tell whether it still fits %s; `conda-lock lock "
                         "--check-input-hash` can",
                         msg_join(arena, &sources, " and "));
        return true;
    }
    Document trial = document_on_trial(manifest);
    if (!conda_environment_read(&trial, err))
        return false;
    Request *wanted = trial.reading.request;
    for (size_t i = 0; i < wanted->env.len; i++)
        env_set(arena, &lock->reading.request->env, wanted->env.items[i]);
    wanted->pip.len = 0; /* conda's packages of other names may hold them */
    return lock_check_covers(lock, &trial, platforms_named(&names), &(TextList){0},
                             CONDA_LOCK_COMMAND, err);
}
