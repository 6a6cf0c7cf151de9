#include "builder/input/common/parts.h"
#include "builder/input/conda/conda_file.h"
#include "builder/input/pip/pylock.h"
#include "builder/input/pip/requirements.h"
#include "builder/input/project/pyproject.h"
#include "builder/input/project/tools.h"
#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/model/lock.h"
#include "core/os/dir.h"

#define PYPROJECT "pyproject.toml"

static const struct {
    const char *lock, *manifests[2];
    bool (*read)(const ProjectFiles *files, Err *err);
} tools[TOOL_COUNT] = {
    [TOOL_UV] = {.lock = "uv.lock", .manifests = {PYPROJECT}, .read = uv_read},
    [TOOL_POETRY] = {.lock = "poetry.lock", .manifests = {PYPROJECT}, .read = poetry_read},
    [TOOL_PIXI] = {.lock = "pixi.lock", .manifests = {"pixi.toml", PYPROJECT}, .read = pixi_read},
    [TOOL_PIPENV] = {.lock = "Pipfile.lock", .manifests = {"Pipfile"}, .read = pipenv_read},
    [TOOL_CONDA_LOCK] = {.lock = "conda-lock.yml",
                         .manifests = {"environment.yml", "environment.yaml"},
                         .read = conda_lock_read},
};

static bool is_pixis(const ConfigNode *root) {
    return config_get(root, "workspace") || config_find(root, "project.channels") ||
           config_find(root, "tool.pixi.workspace") || config_find(root, "tool.pixi.project");
}

/* TOOL_COUNT if the file lists no dependencies in any tool's way. */
static ProjectTool tool_of(const ConfigNode *root) {
    const ConfigNode *poetry = config_find(root, "tool.poetry");
    if (is_pixis(root))
        return TOOL_PIXI;
    if (poetry && (!config_get(root, "project") || !config_find(root, "tool.uv")))
        return TOOL_POETRY;
    if (config_get(root, "project") || config_find(root, "tool.uv.workspace") ||
        config_get(root, "dependency-groups"))
        return TOOL_UV;
    return config_get(root, "packages") || config_get(root, "source") ? TOOL_PIPENV : TOOL_COUNT;
}

/* uv, pyenv and others take the project's Python from there. Only its series counts. */
static void read_python_version(const Reading *reading, const char *folder, TextList *used) {
    Arena *arena = reading->arena;
    Str text, line = STR("");
    Err absent;
    if (!os_read_file(arena, path_join(arena, folder, ".python-version"), MIB, &text, &absent))
        return;
    for (text = text_decode(arena, text);
         (line.len == 0 || line.ptr[0] == '#') && str_next(&text, '\n', &line);)
        line = str_trim(line);
    Str version = line;
    if (str_eat(&version, "cpython") || str_eat(&version, "python"))
        version = str_skip(version, str_starts(version, "-") || str_starts(version, "@"));
    const char *number = dotted_take(arena, &version);
    if (dotted_parts(number) >= 2 && (version.len == 0 || str_starts(version, "-"))) {
        reading->request->project_python = dotted_series(arena, number);
        list_add(arena, used, ".python-version");
    } else if (line.len > 0) {
        list_add(arena, &reading->request->warnings,
                 N_(".python-version names no version of ordinary CPython, so it is not used; name "
                    "one with --python"));
    }
}

static void name_bundle(const Document *manifest) {
    Request *request = manifest->reading.request;
    const char *name = config_text(config_find(manifest->root, "workspace.name"));
    name = name ? name : pyproject_name(manifest);
    name = name ? name : path_name(manifest->folder);
    if (!request->name && lock_name_valid(name) && utf8_valid(str_from(name)))
        request->name = name;
}

static bool read_with(ProjectTool tool, const ProjectFiles *files, Err *err) {
    const Document *first = files->manifest ? files->manifest : files->lock;
    const Reading *reading = &first->reading;
    TextList used = {0};
    if (files->manifest)
        list_add(reading->arena, &used, files->manifest->reading.label);
    if (files->lock)
        list_add(reading->arena, &used, files->lock->reading.label);
    if (tool == TOOL_UV || tool == TOOL_POETRY) {
        if (files->lock && !document_exists(first->folder, ".python-version"))
            read_python_version(reading, files->lock->folder, &used);
        read_python_version(reading, first->folder, &used);
    }
    if (files->manifest)
        name_bundle(files->manifest);
    msg_add_listing(reading->arena, &reading->request->statuses, "Using %s", &used);
    reading->request->is_managed |= tool != TOOL_UV || files->lock;
    return tools[tool].read(files, err);
}

static bool open_manifest(const Reading *from, const char *folder, ProjectTool tool,
                          const Document **out, Err *err) {
    *out = NULL;
    for (size_t i = 0; i < COUNT(tools[tool].manifests) && tools[tool].manifests[i]; i++) {
        if (!document_exists(folder, tools[tool].manifests[i]))
            continue;
        Document *manifest = ARENA_NEW(from->arena, Document, 1);
        if (!document_open(from, folder, tools[tool].manifests[i], manifest, err))
            return false;
        *out = tool == TOOL_PIXI && !is_pixis(manifest->root) ? NULL : manifest;
        break;
    }
    return true;
}

bool project_read_lock(const Document *lock, ProjectTool tool, Err *err) {
    ProjectFiles files = {.lock = lock,
                          .takes_project = !lock->reading.request->parts.omits_project};
    return open_manifest(&lock->reading, lock->folder, tool, &files.manifest, err) &&
           read_with(tool, &files, err);
}

static bool check_not_pdms(const Document *file, Err *err) {
    if (config_find(file->root, "tool.pdm.source") ||
        config_find(file->root, "tool.pdm.resolution"))
        return project_fail_pdm(&file->reading, err);
    const ConfigNode *ryes = config_find(file->root, "tool.rye.sources");
    return !ryes || fail_setting(&file->reading, ryes, "tool.rye.sources", "uv lock", err);
}

bool project_read_file(const Document *file, Err *err) {
    ProjectTool tool = tool_of(file->root);
    if (tool == TOOL_COUNT) {
        err_set(err, ERR_INPUT, "it is neither a lock nor a project that lists its dependencies");
        err_hint(err, "name the project's folder, or have its tool export a pylock.toml or a "
                      "requirements.txt");
        return reading_fail(&file->reading, err);
    }
    if (document_exists(file->folder, tools[tool].lock))
        reading_warn(&file->reading,
                     "%s lies beside it and is not used; to use its versions, name the folder",
                     tools[tool].lock);
    file->reading.request->is_managed |= tool != TOOL_UV;
    return check_not_pdms(file, err) && tools[tool].read(&(ProjectFiles){.manifest = file}, err);
}

static bool is_buildable(const char *folder, const Document *pyproject) {
    return document_exists(folder, "setup.py") ||
           (pyproject && config_get(pyproject->root, "build-system"));
}

static bool has_requirement_at(const RequestedPackages *list, const char *address) {
    for (size_t i = 0; i < list->len; i++)
        if (text_equal(list->items[i].address, address))
            return true;
    return false;
}

/* As pip takes a folder: only building it tells what it needs. */
static bool add_as_package(const Reading *from, const char *folder, const TextList *extras,
                           Err *err) {
    Arena *arena = from->arena;
    const char *text =
        extras->len > 0 ? str_format(arena, "[%s]", list_join(arena, extras, ",")) : "";
    return from->request->parts.omits_project || has_requirement_at(from->requirements, folder) ||
           reading_add(from, from->requirements,
                       (RequestedPackage){.text = text, .address = folder}, err);
}

/* `*out` is TOOL_COUNT if there is none. */
static bool find_lock(Arena *arena, const char *folder, ProjectTool *out, Err *err) {
    TextList found = {0};
    *out = TOOL_COUNT;
    for (ProjectTool tool = 0; tool < TOOL_COUNT; tool++) {
        if (document_exists(folder, tools[tool].lock)) {
            list_add(arena, &found, tools[tool].lock);
            *out = tool;
        }
    }
    if (found.len <= 1)
        return true;
    err_set(err, ERR_INPUT, "'%s' has more than one lock: %s", folder,
            msg_join(arena, &found, " and "));
    return err_hint(err, "name the lock that you mean instead of the folder");
}

static bool read_locked(const Reading *from, const char *folder, const char *lock_folder,
                        ProjectTool tool, Err *err) {
    Document lock;
    ProjectFiles files = {.lock = &lock, .takes_project = !from->request->parts.omits_project};
    if (!document_open(from, lock_folder, tools[tool].lock, &lock, err))
        return false;
    return open_manifest(from, folder, tool, &files.manifest, err) && read_with(tool, &files, err);
}

/* A folder that is no Python project may still list what it needs. */
static bool read_plain_list(const Reading *from, const char *folder, const char *name, Err *err) {
    Arena *arena = from->arena;
    Document file;
    list_add(arena, &from->request->statuses, msg_format(arena, "Using %s", name));
    if (!text_equal(name, "requirements.txt"))
        return document_open(from, folder, name, &file, err) &&
               (text_equal(name, "pylock.toml") ? pylock_read : conda_environment_read)(&file, err);
    if (!reading_open(from, path_join(arena, folder, name), &file.reading, &file.text, err))
        return false;
    file.reading.label = name;
    return requirements_parse(&file.reading, file.text, err);
}

static bool read_unlocked(const Reading *from, const char *folder, const Document *pyproject,
                          Err *err) {
    static const char *const lists[] = {"environment.yml", "environment.yaml", "requirements.txt"};
    ProjectFiles files = {.manifest = pyproject,
                          .takes_project = !from->request->parts.omits_project};
    ProjectTool tool = document_exists(folder, "pixi.toml") ? TOOL_PIXI
                       : pyproject                          ? tool_of(pyproject->root)
                                                            : TOOL_COUNT;
    /* Groups alone do not say what the project itself needs. */
    if (tool == TOOL_UV && is_buildable(folder, pyproject) &&
        !config_get(pyproject->root, "project") &&
        !config_find(pyproject->root, "tool.uv.workspace"))
        tool = TOOL_COUNT;
    if (tool == TOOL_COUNT && is_buildable(folder, pyproject)) {
        TextList extras = parts_take_extras(from);
        return add_as_package(from, folder, &extras, err);
    }
    tool = tool == TOOL_COUNT && document_exists(folder, "Pipfile") ? TOOL_PIPENV : tool;
    if (tool != TOOL_COUNT && pyproject && !check_not_pdms(pyproject, err))
        return false;
    if (tool == TOOL_PIXI || tool == TOOL_PIPENV)
        return open_manifest(from, folder, tool, &files.manifest, err) &&
               (files.manifest
                    ? read_with(tool, &files, err)
                    : err_set(err, ERR_INPUT,
                              "the project in '%s' has no [workspace] or [packages] table",
                              folder));
    if (tool != TOOL_COUNT)
        return read_with(tool, &files, err);
    for (size_t i = 0; i < COUNT(lists); i++)
        if (document_exists(folder, lists[i]))
            return parts_check_offered(from, "extra", &from->extras, &(TextList){0}, err) &&
                   read_plain_list(from, folder, lists[i], err);
    err_set(err, ERR_INPUT, "there is no wheel, source archive or Python project at '%s'", folder);
    return err_hint(err, "name a folder that has a pyproject.toml, a setup.py or a lock, or name "
                         "the package and its version instead");
}

bool project_read_folder(const Reading *from, const char *folder, Err *err) {
    const Document *pyproject = NULL;
    const char *lock_folder = folder;
    ProjectTool tool = TOOL_COUNT;
    if (!open_manifest(from, folder, TOOL_UV, &pyproject, err) ||
        !find_lock(from->arena, folder, &tool, err))
        return false;
    if (tool == TOOL_COUNT && pyproject) {
        if (!uv_find_root_folder(pyproject, &lock_folder, err))
            return false;
        tool = document_exists(lock_folder, tools[TOOL_UV].lock) ? TOOL_UV : tool;
    }
    bool has_pylock = tool == TOOL_COUNT && document_exists(folder, "pylock.toml");
    if (tool == TOOL_COUNT && !has_pylock) {
        if (pyproject && document_exists(folder, "pdm.lock"))
            return project_fail_pdm(&(Reading){.label = folder}, err);
        return read_unlocked(from, folder, pyproject, err);
    }
    if (!(has_pylock ? read_plain_list(from, folder, "pylock.toml", err)
                     : read_locked(from, folder, lock_folder, tool, err)))
        return false;
    /* These locks know nothing of the project, so its wheel's needs are checked against them. */
    bool lacks_project = has_pylock || tool == TOOL_PIPENV || tool == TOOL_CONDA_LOCK;
    return !lacks_project || !is_buildable(folder, pyproject) ||
           add_as_package(from, folder, &(TextList){0}, err);
}

static bool add_sources_of(const Reading *top, RequestedPackage requested, TextList *seen,
                           Err *err) {
    Arena *arena = top->arena;
    Document project;
    TextList extras = {0};
    Str before, names;
    if (!requested.address || requested.alone || !document_exists(requested.address, PYPROJECT))
        return true;
    Str text = str_from(requested.text);
    if (str_cut(str_take_until(&text, ";"), "[", &before, &names))
        parts_add_names(arena, str_take_until(&names, "]"), &extras);
    const char *key = str_format(arena, "%s %s", requested.address, list_join(arena, &extras, ","));
    if (list_has(seen, key))
        return true;
    list_add(arena, seen, key);
    return document_open(top, requested.address, PYPROJECT, &project, err) &&
           uv_add_own_sources(&project, &extras, err) && poetry_add_own_sources(&project, err);
}

bool project_add_local_sources(Arena *arena, Request *request, Err *err) {
    Reading top = {.arena = arena, .request = request, .requirements = &request->pip};
    TextList seen = {0};
    for (size_t i = 0; i < request->pip.len; i++)
        if (!add_sources_of(&top, request->pip.items[i], &seen, err))
            return false;
    for (size_t i = 0; i < request->sources.len; i++) /* which grows meanwhile */
        if (!add_sources_of(&top, request->sources.items[i], &seen, err))
            return false;
    return true;
}
