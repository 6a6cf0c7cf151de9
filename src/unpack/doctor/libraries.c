/* The layers of CUDA's libraries: where each was loaded from, and its version. */
#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/os/process.h"
#include "unpack/doctor/check.h"

#define NAMED_MAX 12

static const char *some_of(Arena *arena, const TextList *names) {
    return msg_join_some(arena, *names, NAMED_MAX, ", ");
}

static void check_files(CheckContext *check) {
    const InstalledFiles *installed = &check->installed;
    check_fact(check, LAYER_LIBRARIES, "missing", json_text_list(&installed->missing));
    if (installed->missing.len > 0)
        check_note(check, LAYER_LIBRARIES, HEALTH_FAILED, FIX_REINSTALL,
                   "missing from the prefix: %s", some_of(check->arena, &installed->missing));
    if (installed->truncated.len > 0)
        check_note(check, LAYER_LIBRARIES, HEALTH_FAILED, FIX_REINSTALL,
                   "shorter than when installed: %s", some_of(check->arena, &installed->truncated));
    if (installed->others_missing.len > 0)
        check_note(check, LAYER_LIBRARIES, HEALTH_WARNING, FIX_REINSTALL,
                   "no longer in the prefix: %s",
                   some_of(check->arena, &installed->others_missing));
}

/* "libcudnn" for libcudnn.so.8, and for a wheel's private libcudnn-1a2b3c.so.8. */
static Str stem(const char *path) {
    Str name = str_from(path_name(path));
    return str_take_until(&name, ".-");
}

static bool prefix_has_one_like(const CheckContext *check, const char *name) {
    for (size_t i = 0; i < check->installed.gpu_names.len; i++)
        if (str_equal(stem(check->installed.gpu_names.items[i]), stem(name)))
            return true;
    return false;
}

static const char *fix_for_stranger(const CheckContext *check, const char *path) {
    const char *folder = path_parent(check->arena, path);
    if (check->system->is_windows)
        return msg_format(check->arena,
                          "Something loaded it before the framework was imported. Remove %s from "
                          "PATH, or delete the copy in that folder: the prefix has its own CUDA.",
                          folder);
    if (str_has(str_from(os_env("LD_PRELOAD")), str_copy(check->arena, stem(path))))
        return msg_format(check->arena, "Remove %.*s from LD_PRELOAD.", STR_ARG(stem(path)));
    if (os_env("LD_LIBRARY_PATH"))
        return msg_format(check->arena,
                          "Remove %s from LD_LIBRARY_PATH, or unset LD_LIBRARY_PATH: the prefix "
                          "has its own CUDA.",
                          folder);
    return N_(
        "See whether a package outside the prefix brings it in ('surroundings', below). If not, "
        "install the bundle again into a new prefix.");
}

static void judge_path(CheckContext *check, const char *name, const char *path) {
    const char *within = os_path_within(path, check->prefix);
    bool is_ours = within != NULL;
    if (str_is(stem(name), "libcuda") && str_has(str_from(is_ours ? within : path), "stubs/"))
        check_note(check, LAYER_LIBRARIES, HEALTH_FAILED, fix_for_stranger(check, path),
                   "%s is a stub for linking, and was loaded in place of the driver", path);
    else if (!is_ours && prefix_has_one_like(check, name))
        check_note(check, LAYER_LIBRARIES, HEALTH_FAILED, fix_for_stranger(check, path),
                   "%s loads from %s, not from the prefix", path_name(name), path);
    else
        list_add(check->arena, &check->report->layers[LAYER_LIBRARIES].details,
                 str_format(check->arena, "%s: %s%s", path_name(name), is_ours ? "PREFIX/" : "",
                            is_ours ? within : path));
}

/* A framework that does not find them open searches by itself, and misses the prefix. */
static void check_archive(CheckContext *check, const json_t *paths) {
    TextList closed = {0};
    for (size_t i = 0; i < check->stack.libraries.len; i++)
        if (!json_object_get(paths, check->stack.libraries.items[i]))
            list_add(check->arena, &closed, check->stack.libraries.items[i]);
    check_fact(check, LAYER_LIBRARIES, "not_loaded", json_text_list(&closed));
    if (closed.len == 0)
        return;
    const char *summary = msg_format(
        check->arena,
        "not loaded when the framework is imported, so the framework cannot use them: %s",
        some_of(check->arena, &closed));
    /* The log would blame whatever the framework missed next, such as the driver. */
    Str log = smoke_test_log(&check->smoke_test, "import"), before, reason;
    check_note(check, LAYER_LIBRARIES, HEALTH_FAILED, FIX_REINSTALL, "%s", summary);
    if (str_cut(log, "gapcrate: WARNING: ", &before, &reason))
        check_note(check, LAYER_LIBRARIES, HEALTH_FAILED, NULL, "%s",
                   str_copy(check->arena, str_take_until(&reason, "\n")));
}

void check_libraries(CheckContext *check) {
    json_t *paths = json_object_get(smoke_test_facts(&check->smoke_test, "libraries"), "paths");
    size_t open = json_object_size(paths);
    check_files(check);
    check_fact(check, LAYER_LIBRARIES, "paths", paths ? json_incref(paths) : json_object());
    if (check_step_failed(check, LAYER_LIBRARIES, "libraries", N_("listing the loaded libraries")))
        return;
    for (void *at = json_object_iter(paths); at; at = json_object_iter_next(paths, at))
        if (json_is_string(json_object_iter_value(at)))
            judge_path(check, json_object_iter_key(at),
                       json_string_value(json_object_iter_value(at)));
    if (paths && smoke_test_facts(&check->smoke_test, "import"))
        check_archive(check, paths);
    if (check->report->layers[LAYER_LIBRARIES].summary)
        return;
    if (check->installed.gpu_names.len == 0 && open == 0)
        check_note(check, LAYER_LIBRARIES, HEALTH_SKIPPED, NULL,
                   "the prefix has no CUDA libraries");
    else if (!smoke_test_facts(&check->smoke_test, "import"))
        check_note(check, LAYER_LIBRARIES, HEALTH_SKIPPED, NULL,
                   "the files are there, but no framework was imported to load them");
    else
        check_note(check, LAYER_LIBRARIES, HEALTH_OK, NULL,
                   "none is missing, and the framework has loaded %zu", open);
}

/* Later minor releases serve for earlier ones, so only an older or foreign one fails. */
static void compare_version(CheckContext *check, const char *what, const char *loaded,
                            const char *bundled) {
    Arena *arena = check->arena;
    if (!dotted_valid(loaded) || !dotted_valid(bundled) ||
        dotted_agree(dotted_series(arena, loaded), bundled))
        return;
    check_note(
        check, LAYER_VERSIONS, dotted_is_update(loaded, bundled) ? HEALTH_WARNING : HEALTH_FAILED,
        msg_format(arena,
                   "%s. If a package was replaced after installing, install the bundle again "
                   "into a new prefix.",
                   check->system->is_windows ? N_("Remove other CUDAs from PATH")
                                             : N_("Unset LD_LIBRARY_PATH and LD_PRELOAD")),
        "%s %s is loaded, but the bundle has %s", what, loaded, bundled);
}

static void add_version(Arena *arena, TextList *parts, const char *what, const char *loaded,
                        const char *bundled) {
    if (loaded)
        list_add(arena, parts, str_format(arena, "%s %s", what, loaded));
    else if (bundled)
        list_add(arena, parts, msg_format(arena, "%s %s (as bundled; not asked)", what, bundled));
}

void check_versions(CheckContext *check) {
    const json_t *loaded = smoke_test_facts(&check->smoke_test, "versions");
    const char *cuda = json_get_text(loaded, "cuda"), *cudnn = json_get_text(loaded, "cudnn");
    const char *built_for = json_get_text(smoke_test_facts(&check->smoke_test, "import"), "cuda");
    TextList parts = {0};
    check_fact(check, LAYER_VERSIONS, "cuda", json_text(cuda));
    check_fact(check, LAYER_VERSIONS, "cudnn", json_text(cudnn));
    check_fact(check, LAYER_VERSIONS, "built_for_cuda", json_text(built_for));
    if (check_step_failed(check, LAYER_VERSIONS, "versions",
                          N_("asking CUDA and cuDNN their versions")))
        return;
    compare_version(check, "CUDA", cuda, check->stack.cuda);
    compare_version(check, "cuDNN", cudnn, check->stack.cudnn);
    add_version(check->arena, &parts, "CUDA", cuda, check->stack.cuda);
    add_version(check->arena, &parts, "cuDNN", cudnn, check->stack.cudnn);
    check_note(check, LAYER_VERSIONS, cuda || cudnn ? HEALTH_OK : HEALTH_SKIPPED, NULL, "%s",
               parts.len ? msg_join(check->arena, &parts, ", ") : N_("no CUDA is loaded"));
    if (built_for && check->report->needs_gpu)
        check_note(check, LAYER_VERSIONS, HEALTH_SKIPPED, NULL,
                   "the framework was built for CUDA %s", built_for);
    if (check->stack.host_cuda)
        check_note(check, LAYER_VERSIONS, HEALTH_SKIPPED, NULL, "this machine must supply %s",
                   check->stack.host_cuda);
}
