#include "builder/cache/entry.h"
#include "builder/sources/pypi/tags.h"
#include "builder/wheelbuild/context.h"
#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/base/url.h"
#include "core/os/dir.h"

/* A build's requirements may need building too. */
#define DEPTH_MAX 4
/* Raise it when the same source would give another wheel. */
#define CACHE_ENTRY_LAYOUT "3"

/* NULL for a folder, which may have changed since. */
static const char *cache_key(const WheelBuildContext *builder, const SourceTree *tree,
                             const char *repository, const TextList *tools) {
    Arena *arena = builder->arena;
    if (tree->folder)
        return NULL;
    return str_format(
        arena, "built " CACHE_ENTRY_LAYOUT " %d %s %s for %s with %s\n%s", tree->is_private,
        repository ? repository : str_copy(arena, str_from(digest_hex(tree->sha256).text)),
        tree->subdirectory ? tree->subdirectory : ".", python_label(arena, &tree->python),
        list_join(arena, tools, " "), list_join(arena, &builder->variables, "\n"));
}

static void store_cached(Arena *arena, const Cache *cache, const char *key,
                         const BuiltWheel *wheel) {
    json_t *object = json_object();
    json_put_text(object, "file", wheel->file);
    json_put(object, "sha256", json_digest(wheel->sha256));
    json_put_text(object, "glibc", wheel->glibc);
    json_put(object, "tools", json_text_list(&wheel->tools));
    json_put(object, "lacks_compiled_parts", json_boolean(wheel->lacks_compiled_parts));
    json_put(object, "has_cuda_source", json_boolean(wheel->has_cuda_source));
    Str text = json_render(arena, object, JSON_ONE_LINE);
    if (key)
        cache_entry_store(cache, key, text);
}

static bool load_cached(Arena *arena, const Cache *cache, const char *key, BuiltWheel *out) {
    Fields fields = {.arena = arena};
    json_t *object = NULL;
    Str text;
    Err ignored;
    if (!key || !cache_entry_load(arena, cache, key, &text) ||
        !json_parse(arena, text, &object, &ignored))
        return false;
    Download file = {.name = field_text(&fields, object, "file"),
                     .has_sha256 = true,
                     .sha256 = field_digest(&fields, object, "sha256")};
    if (!cache_look_up(cache, arena, &(Downloads){&file, 1, 1}, &ignored) || !file.path)
        return false;
    *out = (BuiltWheel){.file = file.name,
                        .path = file.path,
                        .sha256 = file.sha256,
                        .size = file.size,
                        .glibc = field_optional_dotted(&fields, object, "glibc"),
                        .repository = out->repository,
                        .tools = field_text_list(&fields, object, "tools"),
                        .has_cuda_source = json_is_true(json_object_get(object, "has_cuda_source")),
                        .lacks_compiled_parts =
                            json_is_true(json_object_get(object, "lacks_compiled_parts"))};
    return !fields.fault;
}

static void keep_log(const WheelBuildContext *builder, const SourceTree *tree, Str log) {
    Arena *arena = builder->arena;
    const char *folder = path_join(arena, builder->context.cache.folder, CACHE_LOGS);
    const char *path = str_format(
        arena, "%s/" CACHE_OWN_PREFIX "%s.log", folder,
        url_encode(arena,
                   str_from(str_replace(arena, str_head(str_from(tree->label), 60), " ", "-")),
                   ""));
    Err ignored;
    if (log.len > 0 && os_make_dirs(folder, &ignored) &&
        os_write_file(path, log, OS_MODE_SECRET, &ignored))
        console_warn(builder->console,
                     "%s gave no wheel for the target; its build's output is in %s", tree->label,
                     path);
}

static bool try_once(WheelBuildContext *builder, BuildJob *job, BuiltWheel *out, Err *err) {
    return build_job_run(builder, job, err) &&
           wheel_audit(builder->arena, job->wheel, &job->tree->python, &out->glibc, err);
}

static bool check_can_compile(const Platform *target, Err *err) {
    if (target->system->is_windows)
        return err_set(err, ERR_UNFIT,
                       "it has code to compile, and gapcrate cannot compile for Windows");
    return target == build_host() ||
           err_set(err, ERR_UNFIT,
                   "it has code to compile, which needs a compiler on a %s machine%s. Run gapcrate "
                   "there, or give a wheel of it with --find-links",
                   target->name,
                   build_host()->system->is_windows && target == &platforms[0] ? N_(", such as WSL")
                                                                               : "");
}

/* A wheel with nothing compiled fits every target and is the same everywhere, so that comes first.
 */
static bool make(WheelBuildContext *builder, const SourceTree *tree, const char *source,
                 BuiltWheel *out, Err *err) {
    BuildJob job = {.tree = tree, .source = source};
    Download adopted = {.is_private = tree->is_private};
    console_note(
        builder->console,
        "building %s from source, which runs its code on this machine (--no-build forbids that)",
        tree->label);
    bool made = try_once(builder, &job, out, err);
    out->lacks_compiled_parts = made && job.wanted_compiler;
    if (!made && err->kind == ERR_UNFIT && job.wanted_compiler) {
        job.may_compile = true;
        made = check_can_compile(tree->python.platform, err) && try_once(builder, &job, out, err);
    }
    if (!made && err->kind == ERR_UNFIT)
        keep_log(builder, tree, job.log);
    if (!made || !cache_adopt(&builder->context.cache, builder->arena, job.wheel, &adopted, err))
        return false;
    out->file = path_name(job.wheel);
    out->path = adopted.path;
    out->sha256 = adopted.sha256;
    out->size = adopted.size;
    out->tools = job.tools;
    out->has_cuda_source = job.has_cuda_source;
    return true;
}

static bool build(void *self, const SourceTree *tree, BuiltWheel *out, Err *err) {
    WheelBuildContext *builder = self;
    Arena *arena = builder->arena;
    const Cache *cache = &builder->context.cache;
    const char *source = tree->archive ? tree->archive : tree->folder;
    *out = (BuiltWheel){0};
    if (builder->depth >= DEPTH_MAX)
        return err_set(err, ERR_UNFIT,
                       "its build requirements must be built from source too, and depend on each "
                       "other in a loop");
    if (tree->repository &&
        (!build_folder_new(builder, &source, err) ||
         !git_check_out(arena, tree->repository, source, &out->repository, err)))
        return false;
    const char *key = cache_key(builder, tree, out->repository, &tree->tools);
    if (load_cached(arena, cache, key, out))
        return true;
    builder->depth++;
    bool made = make(builder, tree, source, out, err);
    builder->depth--;
    if (made) {
        store_cached(arena, cache, key, out);
        store_cached(arena, cache, cache_key(builder, tree, out->repository, &out->tools), out);
    }
    return made;
}

const WheelBuilder *wheel_builder_new(Arena *arena, const BuilderContext *context,
                                      const EnvVariables *variables, bool prefers_own_python) {
    WheelBuildContext *builder = ARENA_NEW(arena, WheelBuildContext, 1);
    *builder = (WheelBuildContext){.arena = arena,
                                   .builder = {build, builder},
                                   .console = context->console,
                                   .context = *context,
                                   .variables = build_variables(arena, variables),
                                   .prefers_own_python = prefers_own_python};
    builder->context.console = console_new(arena);
    builder->context.console->quiet = true;
    builder->context.cache.console = builder->context.console;
    builder->context.newer_catalog = NULL;
    return &builder->builder;
}
