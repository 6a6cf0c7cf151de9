/* The layers of CUDA's libraries: where each was loaded from, and its version. */
#include "core/base/dotted.h"
#include "core/base/path.h"
#include "core/os/process.h"
#include "unpack/doctor/check.h"

#define NAMED_MAX 12

static const char *some_of(Arena *arena, const TextList *names) {
    return list_join_some(arena, *names, NAMED_MAX, ", ");
}

static void check_files(Exam *exam) {
    const InstalledFiles *installed = &exam->installed;
    exam_fact(exam, LAYER_LIBRARIES, "missing", json_text_list(&installed->missing));
    if (installed->missing.len > 0)
        exam_note(exam, LAYER_LIBRARIES, HEALTH_FAILED, FIX_REINSTALL,
                  "missing from the prefix: %s", some_of(exam->arena, &installed->missing));
    if (installed->truncated.len > 0)
        exam_note(exam, LAYER_LIBRARIES, HEALTH_FAILED, FIX_REINSTALL,
                  "shorter than when installed: %s", some_of(exam->arena, &installed->truncated));
    if (installed->others_missing.len > 0)
        exam_note(exam, LAYER_LIBRARIES, HEALTH_WARNING, FIX_REINSTALL,
                  "no longer in the prefix: %s", some_of(exam->arena, &installed->others_missing));
}

/* "libcudnn" for libcudnn.so.8, and for a wheel's private libcudnn-1a2b3c.so.8. */
static Str stem(const char *path) {
    Str name = str_from(path_name(path));
    return str_take_until(&name, ".-");
}

static bool prefix_has_one_like(const Exam *exam, const char *name) {
    for (size_t i = 0; i < exam->installed.gpu_names.len; i++)
        if (str_equal(stem(exam->installed.gpu_names.items[i]), stem(name)))
            return true;
    return false;
}

static const char *fix_for_stranger(const Exam *exam, const char *path) {
    const char *folder = path_parent(exam->arena, path);
    if (exam->windows)
        return str_format(
            exam->arena,
            "Something loaded it before the framework was imported. Take %s off PATH, "
            "or remove the copy from there: the prefix has its own CUDA.",
            folder);
    if (str_has(str_from(os_env("LD_PRELOAD")), str_copy(exam->arena, stem(path))))
        return str_format(exam->arena, "Take %.*s out of LD_PRELOAD.", STR_ARG(stem(path)));
    if (os_env("LD_LIBRARY_PATH"))
        return str_format(
            exam->arena, "Take %s off LD_LIBRARY_PATH, or unset that: the prefix has its own CUDA.",
            folder);
    return "See whether a package outside the prefix brings it in (`surroundings`, below). If not, "
           "install the bundle again into a new prefix.";
}

static void judge_path(Exam *exam, const char *name, const char *path) {
    const char *within = os_path_within(path, exam->prefix);
    bool is_ours = within != NULL;
    if (str_is(stem(name), "libcuda") && str_has(str_from(is_ours ? within : path), "stubs/"))
        exam_note(exam, LAYER_LIBRARIES, HEALTH_FAILED, fix_for_stranger(exam, path),
                  "%s is a stub for linking, and was loaded in place of the driver", path);
    else if (!is_ours && prefix_has_one_like(exam, name))
        exam_note(exam, LAYER_LIBRARIES, HEALTH_FAILED, fix_for_stranger(exam, path),
                  "%s loads from %s, not from the prefix", path_name(name), path);
    else
        list_add(exam->arena, &exam->checkup->layers[LAYER_LIBRARIES].details,
                 str_format(exam->arena, "%s: %s%s", path_name(name), is_ours ? "PREFIX/" : "",
                            is_ours ? within : path));
}

/* A framework that does not find them open searches by itself, and misses the prefix. */
static void check_opened(Exam *exam, const json_t *paths) {
    TextList closed = {0};
    for (size_t i = 0; i < exam->stack.libraries.len; i++)
        if (!json_object_get(paths, exam->stack.libraries.items[i]))
            list_add(exam->arena, &closed, exam->stack.libraries.items[i]);
    exam_fact(exam, LAYER_LIBRARIES, "not_loaded", json_text_list(&closed));
    if (closed.len == 0)
        return;
    const char *summary = str_format(
        exam->arena, "not loaded when the framework is imported, so out of its reach: %s",
        some_of(exam->arena, &closed));
    /* The log would blame whatever the framework missed next, such as the driver. */
    Str log = trial_log(&exam->trial, "import"), before, reason;
    exam_note(exam, LAYER_LIBRARIES, HEALTH_FAILED, FIX_REINSTALL, "%s", summary);
    if (str_cut(log, "gapcrate: WARNING: ", &before, &reason))
        exam_note(exam, LAYER_LIBRARIES, HEALTH_FAILED, NULL, "%s",
                  str_copy(exam->arena, str_take_until(&reason, "\n")));
}

void check_libraries(Exam *exam) {
    json_t *paths = json_object_get(trial_facts(&exam->trial, "libraries"), "paths");
    size_t open = json_object_size(paths);
    check_files(exam);
    exam_fact(exam, LAYER_LIBRARIES, "paths", paths ? json_incref(paths) : json_object());
    if (exam_step_failed(exam, LAYER_LIBRARIES, "libraries", "listing the loaded libraries"))
        return;
    for (void *at = json_object_iter(paths); at; at = json_object_iter_next(paths, at))
        if (json_is_string(json_object_iter_value(at)))
            judge_path(exam, json_object_iter_key(at),
                       json_string_value(json_object_iter_value(at)));
    if (paths && trial_facts(&exam->trial, "import"))
        check_opened(exam, paths);
    if (exam->checkup->layers[LAYER_LIBRARIES].summary)
        return;
    if (exam->installed.gpu_names.len == 0 && open == 0)
        exam_note(exam, LAYER_LIBRARIES, HEALTH_SKIPPED, NULL, "the prefix has no CUDA libraries");
    else if (!trial_facts(&exam->trial, "import"))
        exam_note(exam, LAYER_LIBRARIES, HEALTH_SKIPPED, NULL,
                  "the files are there, but no framework was imported to load them");
    else
        exam_note(exam, LAYER_LIBRARIES, HEALTH_OK, NULL,
                  "none is missing, and the framework has loaded %zu", open);
}

/* Later minor releases serve for earlier ones, so only an older or foreign one fails. */
static void compare_version(Exam *exam, const char *what, const char *loaded, const char *bundled) {
    Arena *arena = exam->arena;
    if (!dotted_valid(loaded) || !dotted_valid(bundled) ||
        dotted_agree(dotted_series(arena, loaded), bundled))
        return;
    exam_note(exam, LAYER_VERSIONS,
              dotted_is_update(loaded, bundled) ? HEALTH_WARNING : HEALTH_FAILED,
              str_format(arena,
                         "%s. If a package was replaced after installing, install the bundle again "
                         "into a new prefix.",
                         exam->windows ? "Take other CUDAs off PATH"
                                       : "Unset LD_LIBRARY_PATH and LD_PRELOAD"),
              "%s %s is loaded, but the bundle has %s", what, loaded, bundled);
}

static void add_version(Arena *arena, TextList *parts, const char *what, const char *loaded,
                        const char *bundled) {
    if (loaded)
        list_add(arena, parts, str_format(arena, "%s %s", what, loaded));
    else if (bundled)
        list_add(arena, parts, str_format(arena, "%s %s (as bundled; not asked)", what, bundled));
}

void check_versions(Exam *exam) {
    const json_t *loaded = trial_facts(&exam->trial, "versions");
    const char *cuda = json_get_text(loaded, "cuda"), *cudnn = json_get_text(loaded, "cudnn");
    const char *built_for = json_get_text(trial_facts(&exam->trial, "import"), "cuda");
    TextList parts = {0};
    exam_fact(exam, LAYER_VERSIONS, "cuda", json_text(cuda));
    exam_fact(exam, LAYER_VERSIONS, "cudnn", json_text(cudnn));
    exam_fact(exam, LAYER_VERSIONS, "built_for_cuda", json_text(built_for));
    if (exam_step_failed(exam, LAYER_VERSIONS, "versions", "asking CUDA and cuDNN their versions"))
        return;
    compare_version(exam, "CUDA", cuda, exam->stack.cuda);
    compare_version(exam, "cuDNN", cudnn, exam->stack.cudnn);
    add_version(exam->arena, &parts, "CUDA", cuda, exam->stack.cuda);
    add_version(exam->arena, &parts, "cuDNN", cudnn, exam->stack.cudnn);
    exam_note(exam, LAYER_VERSIONS, cuda || cudnn ? HEALTH_OK : HEALTH_SKIPPED, NULL, "%s",
              parts.len ? list_join(exam->arena, &parts, ", ") : "no CUDA is loaded");
    if (built_for && exam->checkup->needs_gpu)
        exam_note(exam, LAYER_VERSIONS, HEALTH_SKIPPED, NULL, "the framework was built for CUDA %s",
                  built_for);
    if (exam->stack.host_cuda)
        exam_note(exam, LAYER_VERSIONS, HEALTH_SKIPPED, NULL, "this machine must supply %s",
                  exam->stack.host_cuda);
}
