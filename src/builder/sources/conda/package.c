#include "builder/sources/conda/package.h"

#include "builder/config/defaults.h"
#include "builder/sources/conda/env_vars.h"
#include "builder/sources/conda/link_script.h"
#include "builder/sources/conda/listed.h"
#include "core/base/path.h"
#include "core/base/url.h"

#define LICENSES_FOLDER "share/gapcrate/licenses"

/* One thing to install. Its path is relative to the environment, not yet to the prefix. */
typedef struct {
    PlanEntry entry;
    const Scanned *file; /* NULL if generated */
    bool in_conda_meta;
    const EntryPoint *launched; /* set for a launcher */
} Placed;

typedef struct {
    Arena *arena;
    const LockedPackage *package;
    const Contents *contents;
    const Layout *layout;
    PackagePlan *plan;
    bool noarch_python;
    VEC(Placed) placed;
    Map taken_paths;
} CondaPlanner;

static bool read_info(const CondaPlanner *planner, const char *path, json_t **out, Err *err) {
    const Scanned *file = contents_find(planner->contents, path);
    *out = NULL;
    if (!file || json_parse(planner->arena, file->content, out, err))
        return true;
    err->kind = ERR_INTEGRITY;
    return err_wrap(err, "%s", path);
}

static void add(CondaPlanner *planner, Placed placed) {
    if (map_get(&planner->taken_paths, str_from(placed.entry.path)))
        return;
    map_put(planner->arena, &planner->taken_paths, str_from(placed.entry.path), planner);
    VEC_PUSH(planner->arena, &planner->placed, placed);
}

/* On Windows conda leaves binary files alone, but for the "#!" line inside pip's launchers. */
static Patch patch_of(const CondaPlanner *planner, const ListedFile *listed) {
    if (!planner->layout->platform->system->is_windows || listed->patch.kind != PATCH_BINARY)
        return listed->patch;
    return str_ends(str_from(listed->path), ".exe")
               ? (Patch){.kind = PATCH_LAUNCHER, .placeholder = listed->patch.placeholder}
               : (Patch){0};
}

static const char *destination(const CondaPlanner *planner, const char *path) {
    Str rest = str_from(path);
    if (planner->noarch_python && str_eat(&rest, "site-packages/"))
        return path_join(planner->arena, planner->layout->site_packages, rest.ptr);
    if (planner->noarch_python && str_eat(&rest, "python-scripts/"))
        return path_join(planner->arena, planner->layout->scripts, rest.ptr);
    return path;
}

static bool add_link_script(CondaPlanner *planner, const Scanned *script, Err *err) {
    Arena *arena = planner->arena;
    const char *notice = link_script_notice(arena, script->content);
    const char *downloader = notice ? NULL : link_script_downloader(arena, script->content);
    if (downloader) {
        err_set(err, ERR_UNFIT,
                "its script %s downloads with `%s`, which would fail on a target with no network",
                script->path, downloader);
        return err_hint(
            err,
            "leave out %s or use another version of it, and add what it downloads under 'files'",
            planner->package->name);
    }
    if (!notice)
        list_add(arena, &planner->plan->scripts,
                 path_join(arena, planner->package->into, script->path));
    else if (notice[0])
        list_add(arena, &planner->plan->notices, notice);
    return true;
}

/* An absolute link leads into the folder that the package was built in, or out of the prefix. NULL
 * for the latter. */
static const char *target_within(const CondaPlanner *planner, const char *path,
                                 const char *target) {
    Arena *arena = planner->arena;
    Err unsafe;
    if (target[0] != '/')
        return path_check_link(path, target, &unsafe) ? target : path_tidy(arena, str_from(target));
    Str before, rest;
    if (!str_cut(str_from(target), "_placehold", &before, &rest) ||
        !str_cut(rest, "/", &before, &rest) || !path_check(rest.ptr, &unsafe))
        return NULL;
    return path_relative(arena, strchr(path, '/') ? path_parent(arena, path) : "", rest.ptr);
}

static bool add_listed(CondaPlanner *planner, const ListedFile *listed, Err *err) {
    const Scanned *file = contents_find(planner->contents, listed->path);
    PlanEntry entry = {.op = PLAN_DIRECTORY, .path = destination(planner, listed->path)};
    if (!file && !listed->is_directory)
        return err_set(err, ERR_INTEGRITY, "it lists '%s', but does not hold it", listed->path);
    if (file && file->kind == SCANNED_LINK) {
        entry.op = PLAN_SYMLINK;
        entry.target = target_within(planner, entry.path, file->target);
        if (!entry.target) {
            list_add(planner->arena, &planner->plan->warnings,
                     msg_format(planner->arena,
                                "its link %s is left out, since it leads out of the prefix; if the "
                                "package needs it, run `ln -s %s PREFIX/%s` on the target",
                                entry.path, file->target, entry.path));
            return true;
        }
    } else if (file && file->kind == SCANNED_FILE) {
        Str path = str_from(file->path);
        entry = scanned_entry(file, entry.path);
        entry.patch = patch_of(planner, listed);
        if (is_env_vars_file(path) && !planner->package->into)
            env_vars_plan(planner->arena, file->path, file->content, listed->patch.placeholder,
                          planner->plan);
        if (is_activation_script(path) && !planner->package->into)
            env_vars_plan_folders(planner->arena, file->content, planner->contents, planner->plan);
        if (is_link_script(path) &&
            str_ends(path, ".bat") == planner->layout->platform->system->is_windows &&
            !add_link_script(planner, file, err))
            return false;
    }
    add(planner, (Placed){.entry = entry, .file = file, .in_conda_meta = true});
    return true;
}

static bool add_entry_points(CondaPlanner *planner, const json_t *link, Err *err) {
    const json_t *lines = json_object_get(json_object_get(link, "noarch"), "entry_points");
    for (size_t i = 0; planner->noarch_python && i < json_array_size(lines); i++) {
        EntryPoint *point = ARENA_NEW(planner->arena, EntryPoint, 1);
        Str line = str_from(json_string_value(json_array_get(lines, i)));
        if (!entry_point_plan(planner->arena, planner->layout, planner->package->name, line,
                              LAUNCHER_CONSOLE, point, err))
            return false;
        add(planner, (Placed){.entry = point->script, .file = NULL, .in_conda_meta = true});
        if (point->launcher)
            add(planner, (Placed){.entry = point->program,
                                  .file = NULL,
                                  .in_conda_meta = true,
                                  .launched = point});
    }
    return true;
}

/* conda leaves these in its package cache, which the offline machine does not have. */
static void add_licenses(CondaPlanner *planner, const Tarball *tarball) {
    for (size_t i = 0; i < tarball->files.len; i++) {
        const Scanned *file = &tarball->files.items[i];
        Str name = str_from(file->path);
        Err unsafe;
        bool is_license =
            str_eat(&name, "info/") && (str_eat(&name, "licenses/") || str_starts(name, "LICENSE"));
        if (!is_license || file->kind != SCANNED_FILE || !path_check(name.ptr, &unsafe))
            continue;
        const char *path =
            str_format(planner->arena, LICENSES_FOLDER "/%s/%s", planner->package->name, name.ptr);
        add(planner,
            (Placed){.entry = scanned_entry(file, path), .file = file, .in_conda_meta = false});
    }
}

static json_t *index_record(const LockedPackage *package) {
    json_t *record = memory_check(json_deep_copy(package->record));
    json_put(record, "sha256", json_digest(package->sha256));
    json_put(record, "size", json_size(package->size));
    return record;
}

/* Adds the object without its closing brace, so that more fields can follow. */
static void add_open_object(Arena *arena, Buf *out, json_t *object) {
    Str text = json_render(arena, object, JSON_ONE_LINE);
    str_eat_end(&text, "}\n");
    buf_add(out, text);
}

static void add_path_data(const CondaPlanner *planner, const Placed *placed, Template *meta) {
    static const char *const types[] = {[PLAN_FILE] = "hardlink",
                                        [PLAN_TEMPLATE] = "unix_python_entry_point",
                                        [PLAN_DIRECTORY] = "directory",
                                        [PLAN_SYMLINK] = "softlink"};
    AUTO(arena_free) Arena scratch = {0};
    const PlanEntry *entry = &placed->entry;
    json_t *data = json_object();
    json_put_text(data, "_path", entry->path);
    bool is_script = entry->op == PLAN_TEMPLATE && planner->layout->platform->system->is_windows;
    json_put_text(data, "path_type",
                  placed->launched ? "windows_python_entry_point_exe"
                  : is_script      ? "windows_python_entry_point_script"
                                   : types[entry->op]);
    if (entry->op == PLAN_FILE && placed->file) {
        json_put(data, "sha256", json_digest(placed->file->sha256));
        json_put(data, "size_in_bytes", json_size(entry->size));
    }
    if (entry->patch.kind != PATCH_NONE) {
        json_put_text(data, "file_mode", entry->patch.kind == PATCH_TEXT ? "text" : "binary");
        json_put_text(data, "prefix_placeholder", entry->patch.placeholder);
    }
    add_open_object(&scratch, &meta->text, data);
    if (entry->op == PLAN_FILE && placed->file) {
        buf_add_text(&meta->text, ",\"sha256_in_prefix\":\"");
        if (plan_depends_on_prefix(entry))
            template_hole(planner->arena, meta, PART_SHA256_HEX,
                          path_join(planner->arena, planner->package->into, entry->path));
        else
            buf_add_text(&meta->text, digest_hex(placed->file->sha256).text);
        buf_add_char(&meta->text, '"');
    }
    buf_add_char(&meta->text, '}');
}

static const char *package_stem(Arena *arena, const LockedPackage *package) {
    Str stem = str_from(package->file);
    if (!str_eat_end(&stem, ".conda"))
        str_eat_end(&stem, ".tar.bz2");
    return str_copy(arena, stem);
}

/* For `conda list --explicit`. A lock has only the channel's name, so that a bundle is the same
 * behind any mirror. A stranger may own a private channel's name on the public site. */
static const char *usual_url(Arena *arena, const LockedPackage *package) {
    Str rest = str_from(package->source);
    bool is_public = list_has(&LIST_OF("conda-forge", "bioconda", "nvidia", "pytorch", "rapidsai"),
                              str_copy(arena, str_take_until(&rest, "/")));
    return str_format(
        arena, "%s/%s/%s/%s", is_public ? PUBLIC_CHANNEL_ALIAS : "file:///your-channels",
        url_encode(arena, str_from(package->source), "/"), package->subdir, package->file);
}

/* CEP 32. */
static PlanEntry conda_meta(const CondaPlanner *planner) {
    Arena *arena = planner->arena;
    const LockedPackage *package = planner->package;
    Template meta = {0};
    json_t *record = index_record(package), *files = json_array();
    json_put_text(record, "channel", package->source);
    json_put_text(record, "fn", package->file);
    json_put_text(record, "url", usual_url(arena, package));
    json_put_text(record, "subdir", package->subdir);
    for (size_t i = 0; i < planner->placed.len; i++)
        if (planner->placed.items[i].in_conda_meta)
            json_push(files, json_text(planner->placed.items[i].entry.path));
    json_put(record, "files", files);
    add_open_object(arena, &meta.text, record);
    buf_add_text(&meta.text, ",\n\"paths_data\":{\"paths_version\":1,\"paths\":[");
    for (size_t i = 0; i < planner->placed.len && planner->placed.items[i].in_conda_meta; i++) {
        buf_add_text(&meta.text, i ? ",\n" : "\n");
        add_path_data(planner, &planner->placed.items[i], &meta);
    }
    buf_add_text(&meta.text, "]}}\n");
    return template_finish(
        arena, &meta, str_format(arena, "conda-meta/%s.json", package_stem(arena, package)), false);
}

static void emit(CondaPlanner *planner, PlanEntry entry) {
    entry.path = path_join(planner->arena, planner->package->into, entry.path);
    if (entry.patch.kind != PATCH_NONE)
        entry.patch.folder = planner->package->into;
    VEC_PUSH(planner->arena, &planner->plan->entries, entry);
}

static int in_stream_order(const void *a, const void *b) {
    const PlanEntry *left = a, *right = b;
    int order = COMPARE(left->offset, right->offset);
    return order ? order : strcmp(left->path, right->path);
}

static void emit_stream(CondaPlanner *planner, const Tarball *tarball) {
    uintptr_t first = (uintptr_t)tarball->files.items, span = tarball->files.len * sizeof(Scanned);
    PlanEntries files = {0};
    for (size_t i = 0; i < planner->placed.len; i++) {
        const Placed *placed = &planner->placed.items[i];
        if (placed->entry.op == PLAN_FILE && (uintptr_t)placed->file - first < span)
            VEC_PUSH(planner->arena, &files, placed->entry);
    }
    VEC_SORT(&files, in_stream_order);
    if (files.len > 0)
        VEC_PUSH(planner->arena, &planner->plan->entries,
                 (PlanEntry){.op = PLAN_STREAM, .stream = tarball->stream});
    for (size_t i = 0; i < files.len; i++)
        emit(planner, files.items[i]);
}

static bool read_kind(CondaPlanner *planner, json_t **link, Err *err) {
    json_t *index = NULL;
    if (!read_info(planner, "info/index.json", &index, err) ||
        !read_info(planner, "info/link.json", link, err))
        return false;
    planner->noarch_python =
        text_equal(json_get_text(index, "noarch"), "python") ||
        text_equal(json_get_text(json_object_get(*link, "noarch"), "type"), "python");
    planner->plan->uses_python = planner->noarch_python;
    if (planner->noarch_python && (!planner->layout->interpreter || planner->package->into))
        return err_set(err, ERR_UNFIT, "it needs Python, and its environment has none");
    if (!text_equal(planner->package->name, "cudatoolkit-dev"))
        return true;
    err_set(err, ERR_UNFIT, "it holds only a script that downloads CUDA while installing");
    return err_hint(err,
                    "remove it; for CUDA 12 and later, the package cuda-nvcc has the compiler");
}

bool conda_package_plan(Arena *arena, const LockedPackage *package, const Contents *contents,
                        const Layout *layout, PackagePlan *out, Err *err) {
    CondaPlanner planner = {
        .arena = arena, .package = package, .contents = contents, .layout = layout, .plan = out};
    ListedFiles listed;
    json_t *link = NULL;
    *out = (PackagePlan){.metadata = json_render(arena, index_record(package), JSON_ONE_LINE)};
    if (!read_kind(&planner, &link, err) || !listed_read(arena, contents, &listed, err) ||
        !add_entry_points(&planner, link, err))
        return false;
    for (size_t i = 0; i < listed.len; i++)
        if (!add_listed(&planner, &listed.items[i], err))
            return false;
    for (size_t i = 0; i < contents->tarballs.len; i++)
        add_licenses(&planner, &contents->tarballs.items[i]);
    for (size_t i = 0; i < contents->tarballs.len; i++)
        emit_stream(&planner, &contents->tarballs.items[i]);
    for (size_t i = 0; i < planner.placed.len; i++) {
        const Placed *placed = &planner.placed.items[i];
        if (placed->launched)
            VEC_PUSH(arena, &out->entries,
                     (PlanEntry){.op = PLAN_STREAM, .stream = placed->launched->stream});
        if (placed->launched || placed->entry.op != PLAN_FILE)
            emit(&planner, placed->entry);
    }
    emit(&planner, conda_meta(&planner));
    return true;
}

PlanEntry conda_history(Arena *arena, const LockedPackages *packages, const char *into) {
    Template history = {0};
    /* conda needs a date here; a real one would make two builds differ. */
    buf_add_text(&history.text, "==> 2000-01-01 00:00:00 <==\n# cmd: gapcrate-unpack install\n");
    for (size_t i = 0; i < packages->len; i++) {
        const LockedPackage *package = &packages->items[i];
        if (package->kind == PACKAGE_CONDA && text_equal(package->into, into))
            buf_format(&history.text, "+%s/%s::%s\n", package->source, package->subdir,
                       package_stem(arena, package));
    }
    return template_finish(arena, &history, path_join(arena, into, "conda-meta/history"), false);
}
