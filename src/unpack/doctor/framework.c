/* The layers that the trial shows directly: Python, what the framework sees, and its results. */
#include "unpack/doctor/check.h"

/* Far above what rounding gives, and far below what a wrong kernel does. */
#define ERROR_MAX 0.01

static const struct {
    const char *step, *label;
} tasks[] = {{"matmul", "matrix product"}, {"convolution", "convolution"}};

void check_python(Exam *exam) {
    if (!exam_step_failed(exam, LAYER_PYTHON, "python",
                          str_format(exam->arena, "starting %s", exam->python)))
        exam_note(exam, LAYER_PYTHON, HEALTH_OK, NULL, "%.*s",
                  STR_ARG(str_from(json_get_text(trial_facts(&exam->trial, "python"), "version"))));
}

static void fail_for_no_gpu(Exam *exam, const char *name) {
    AUTO(buf_free) Buf log = {0};
    buf_add(&log, trial_log(&exam->trial, "import"));
    buf_add(&log, trial_log(&exam->trial, "devices"));
    const char *summary =
        str_format(exam->arena, "%s sees no GPU, so it would run on the CPU", name);
    exam_fact(exam, LAYER_FRAMEWORK, "output", json_text(buf_text(&log)));
    if (json_is_false(json_object_get(trial_facts(&exam->trial, "import"), "gpu")))
        exam_note(exam, LAYER_FRAMEWORK, HEALTH_FAILED,
                  "A build for the CPU has replaced the bundled one. " FIX_REINSTALL,
                  "%s was built without CUDA, so it would run on the CPU", name);
    else if (exam->probe.status != GPU_OK)
        exam_note(exam, LAYER_FRAMEWORK, HEALTH_FAILED, NULL, "%s", summary);
    else
        exam_fail_from_log(
            exam, LAYER_FRAMEWORK, summary, buf_str(&log),
            exam->windows ? "Install NVIDIA's driver again. --json has the framework's own output."
                          : "Check that this user may open /dev/nvidia*, and that JAX_PLATFORMS is "
                            "not set. --json has the framework's own output.");
    if (trial_failure(&exam->trial, "devices"))
        exam_note(exam, LAYER_FRAMEWORK, HEALTH_FAILED, NULL, "%s",
                  trial_failure(&exam->trial, "devices"));
}

void check_framework(Exam *exam) {
    const Trial *trial = &exam->trial;
    const json_t *import = trial_facts(trial, "import");
    Fields fields = {.arena = exam->arena};
    TextList gpus = field_text_list(&fields, trial_facts(trial, "devices"), "gpus");
    const char *name = str_format(exam->arena, "%s %s", field_text(&fields, import, "module"),
                                  field_text(&fields, import, "version"));
    exam_fact(exam, LAYER_FRAMEWORK, "version", json_text(json_get_text(import, "version")));
    exam_fact(exam, LAYER_FRAMEWORK, "gpus", json_text_list(&gpus));
    if (exam_step_failed(exam, LAYER_FRAMEWORK, "import", "importing the framework"))
        return;
    if (!import)
        exam_note(exam, LAYER_FRAMEWORK, HEALTH_SKIPPED, NULL, "%s",
                  trial_facts(trial, "python") ? "the prefix has no TensorFlow, PyTorch or JAX"
                                               : "Python did not run");
    else if (text_equal(trial->broken_step, "devices"))
        exam_step_failed(exam, LAYER_FRAMEWORK, "devices", "looking for a GPU");
    else if (gpus.len > 0)
        exam_note(exam, LAYER_FRAMEWORK, HEALTH_OK, NULL, "%s sees %s", name,
                  list_join(exam->arena, &gpus, ", "));
    else if (json_object_get(trial->steps, "devices"))
        fail_for_no_gpu(exam, name);
    else
        exam_note(exam, LAYER_FRAMEWORK, HEALTH_OK, NULL, "%s imports%s", name,
                  exam->checkup->needs_gpu ? "; it was not asked for a GPU" : "");
}

static double number_in(const json_t *facts, const char *key) {
    return json_number_value(json_object_get(facts, key));
}

/* Returns the timing as text, or NULL if there is none. */
static const char *judge_task(Exam *exam, LayerId id, size_t task) {
    Arena *arena = exam->arena;
    const char *step = str_format(arena, "%s %s", tasks[task].step, layer_names[id]);
    const char *doing = str_format(arena, "the %s", tasks[task].label);
    json_t *facts = trial_facts(&exam->trial, step);
    if (exam_step_failed(exam, id, step, doing) || !facts)
        return NULL;
    exam_fact(exam, id, tasks[task].step, json_incref(facts));
    if (!json_is_number(json_object_get(facts, "error")) || number_in(facts, "error") > ERROR_MAX)
        exam_note(exam, id, HEALTH_FAILED,
                  id == LAYER_GPU ? "Do not train with this. Bundle a stack that has kernels for "
                                    "the card; if this one has, suspect the card or its driver."
                                  : FIX_REINSTALL,
                  "%s gave a wrong result", doing);
    double seconds = number_in(facts, "seconds");
    double on_cpu = number_in(
        trial_facts(&exam->trial, str_format(arena, "%s cpu", tasks[task].step)), "seconds");
    const char *ratio = id == LAYER_GPU && seconds > 0 && on_cpu > 0
                            ? str_format(arena, " (%.1f times the CPU's speed)", on_cpu / seconds)
                            : "";
    return str_format(arena, "%s %.1f ms%s", tasks[task].label, seconds * 1000, ratio);
}

static void check_device(Exam *exam, LayerId id, const char *why_not) {
    TextList timings = {0};
    for (size_t i = 0; i < COUNT(tasks); i++) {
        const char *timing = judge_task(exam, id, i);
        if (timing)
            list_add(exam->arena, &timings, timing);
    }
    if (exam->checkup->layers[id].summary)
        return;
    if (timings.len == COUNT(tasks))
        exam_note(exam, id, HEALTH_OK, NULL, "right results: %s",
                  list_join(exam->arena, &timings, ", "));
    else
        exam_note(exam, id, HEALTH_SKIPPED, NULL, "%s", why_not);
}

/* A framework also tries libraries that it can do without, and the GPU has just worked. */
static bool may_strike_later(const Finding *finding) {
    return finding->role != ROLE_HARMLESS && finding->missing.len == 0;
}

void check_computation(Exam *exam) {
    const Findings *findings = &exam->checkup->findings;
    check_device(exam, LAYER_CPU, "nothing was computed");
    check_device(exam, LAYER_GPU,
                 exam->checkup->needs_gpu ? "nothing was computed on a GPU" : "none is needed");
    if (exam->checkup->layers[LAYER_GPU].status != HEALTH_OK)
        return;
    for (size_t i = 0; i < findings->len; i++)
        if (may_strike_later(&findings->items[i]))
            exam_note(exam, LAYER_GPU, HEALTH_WARNING, findings->items[i].fix, "%s",
                      findings->items[i].cause);
}
