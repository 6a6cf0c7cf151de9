/* The layer of what lies outside the prefix and can get in its way. */
#include "core/base/path.h"
#include "core/os/child.h"
#include "core/os/process.h"
#include "unpack/doctor/check.h"
#include "unpack/host/system_cuda.h"

static bool is_outside(const Exam *exam, const char *path) {
    return !os_path_within(os_absolute_path(exam->arena, path), exam->prefix);
}

/* Only warnings: one that the framework really loaded has failed the layer of libraries. */
static void check_library_variables(Exam *exam) {
    const char *variable = exam->windows ? "PATH" : "LD_LIBRARY_PATH";
    Strays strays = exam->windows ? strays_on_path(exam->arena)
                                  : strays_find(exam->arena, variable, &exam->logs.cuda_libraries);
    for (size_t i = 0; i < strays.len; i++)
        if (is_outside(exam, strays.items[i].folder))
            exam_note(
                exam, LAYER_SURROUNDINGS, HEALTH_WARNING,
                str_format(exam->arena, "Take it off %s: the prefix has its own CUDA.", variable),
                "%s has %s", variable, stray_label(exam->arena, strays.items[i]));
    for (Str rest = str_from(os_env("LD_PRELOAD")), word; str_next_word(&rest, ": ", &word);) {
        const char *path = str_copy(exam->arena, word);
        if (catalog_names(&exam->logs.cuda_libraries, path_name(path)) && is_outside(exam, path))
            exam_note(exam, LAYER_SURROUNDINGS, HEALTH_WARNING, "Take it out of LD_PRELOAD.",
                      "LD_PRELOAD has another CUDA's %s", path);
    }
}

static void check_compiler(Exam *exam) {
    const char *nvcc = os_find_program(exam->arena, "nvcc");
    if (nvcc && is_outside(exam, nvcc))
        exam_note(exam, LAYER_SURROUNDINGS, HEALTH_WARNING,
                  "Go by `versions`, above. That toolkit matters only for compiling extensions.",
                  "PATH has another CUDA's %s, so `nvcc -V` says nothing about this prefix", nvcc);
}

/* A package that the framework imports is a failure even if the import got through: it is not the
 * version that was locked. */
static void check_packages(Exam *exam) {
    json_t *shadows = json_object_get(trial_facts(&exam->trial, "python"), "shadows");
    Fields fields = {.arena = exam->arena};
    TextList imported =
        field_text_list(&fields, trial_facts(&exam->trial, "libraries"), "imported");
    Str log = trial_failure(&exam->trial, "import") ? trial_log(&exam->trial, "import") : STR("");
    exam_fact(exam, LAYER_SURROUNDINGS, "shadows", shadows ? json_incref(shadows) : json_array());
    for (size_t i = 0; i < json_array_size(shadows); i++) {
        const json_t *row = json_array_get(shadows, i);
        const char *module = field_text(&fields, row, "module");
        const char *folder = field_text(&fields, row, "folder");
        bool used =
            list_has(&imported, module) || str_has(log, path_join(exam->arena, folder, module));
        exam_note(exam, LAYER_SURROUNDINGS, used ? HEALTH_FAILED : HEALTH_WARNING,
                  json_is_true(json_object_get(row, "user_site"))
                      ? "Set PYTHONNOUSERSITE=1, or remove the package from that folder."
                      : "Take that folder off PYTHONPATH.",
                  "%s in %s hides the prefix's own", module, folder);
    }
}

/* CUDA reads the list up to its first entry that names no card. */
static bool hides_every_card(const Exam *exam, const char *value) {
    Str rest = str_from(value), first = str_trim(str_take_until(&rest, ","));
    uint64_t index = 0;
    size_t cards = exam->probe.target.cards.len;
    if (str_to_u64(str_take_while(&first, is_digit), &index))
        return cards > 0 && index >= cards;
    return !str_starts(first, "GPU-") && !str_starts(first, "MIG-");
}

static void check_visible_devices(Exam *exam) {
    const char *value = json_get_text(trial_facts(&exam->trial, "python"), "visible_devices");
    bool sees_gpu = json_array_size(json_object_get(trial_facts(&exam->trial, "devices"), "gpus"));
    if (value && !sees_gpu && hides_every_card(exam, value))
        exam_note(exam, LAYER_SURROUNDINGS, HEALTH_FAILED,
                  "Unset CUDA_VISIBLE_DEVICES, or give it a number from `nvidia-smi -L`. On a "
                  "cluster, ask the scheduler for a GPU.",
                  "CUDA_VISIBLE_DEVICES is '%s', which hides every card", value);
    else if (value)
        list_add(exam->arena, &exam->checkup->layers[LAYER_SURROUNDINGS].details,
                 str_format(exam->arena, "CUDA_VISIBLE_DEVICES is '%s'", value));
}

void check_surroundings(Exam *exam) {
    check_packages(exam);
    if (exam->checkup->needs_gpu)
        check_visible_devices(exam);
    if (exam->stack.cuda) {
        check_library_variables(exam);
        check_compiler(exam);
    }
    if (exam->checkup->layers[LAYER_SURROUNDINGS].summary)
        return;
    if (trial_facts(&exam->trial, "python"))
        exam_note(exam, LAYER_SURROUNDINGS, HEALTH_OK, NULL, "nothing shadows the prefix");
    else
        exam_note(exam, LAYER_SURROUNDINGS, HEALTH_SKIPPED, NULL, "Python did not run");
}
