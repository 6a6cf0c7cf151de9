/* The layers that the trial shows directly: Python, what the framework sees, and its results. */
#include "unpack/doctor/check.h"

/* Far above what rounding gives, and far below what a wrong kernel does. */
#define ERROR_MAX 0.01

static const struct {
    const char *step, *label;
} tasks[] = {{"matmul", N_("the matrix product")}, {"convolution", N_("the convolution")}};

void check_python(CheckContext *check) {
    Err moved = {0};
    if (!receipt_check_place(check->prefix, check->receipt, &moved))
        check_note(check, LAYER_PYTHON, HEALTH_FAILED,
                   N_("Move it back, or install the bundle again in the new place."), "%s",
                   moved.text);
    if (!check->stack.python)
        check_note(check, LAYER_PYTHON, HEALTH_SKIPPED, NULL, "the bundle has no Python");
    else if (!check_step_failed(check, LAYER_PYTHON, "python",
                                msg_format(check->arena, "starting %s", check->python)))
        check_note(check, LAYER_PYTHON, HEALTH_OK, NULL, "%.*s",
                   STR_ARG(str_from(
                       json_get_text(smoke_test_facts(&check->smoke_test, "python"), "version"))));
}

void check_packages_import(CheckContext *check) {
    const Manifest *manifest = &check->receipt->manifest;
    json_t *failures =
        json_object_get(smoke_test_facts(&check->smoke_test, "packages"), "failures");
    if (check_step_failed(check, LAYER_PACKAGES, "packages", N_("importing the packages")))
        return;
    check_fact(check, LAYER_PACKAGES, "failures", failures ? json_incref(failures) : json_object());
    for (void *at = json_object_iter(failures); at; at = json_object_iter_next(failures, at))
        check_note(check, LAYER_PACKAGES, HEALTH_FAILED,
                   N_("Run that import with the prefix's Python to see the whole error. "
                      "`gapcrate-unpack verify PREFIX` shows whether a file has changed."),
                   "import %s failed: %s", json_object_iter_key(at),
                   str_from(json_string_value(json_object_iter_value(at))).ptr);
    if (!failures || manifest->imports.len == 0)
        check_note(check, LAYER_PACKAGES, HEALTH_SKIPPED, NULL, "%s",
                   manifest->imports.len > 0 ? N_("Python did not run")
                                             : N_("the bundle names no module to import"));
    else if (json_object_size(failures) == 0)
        check_note(check, LAYER_PACKAGES, HEALTH_OK, NULL, "imported %s",
                   msg_join_some(check->arena, manifest->imports, 10, ", "));
}

static void fail_for_no_gpu(CheckContext *check, const char *name) {
    AUTO(buf_free) Buf log = {0};
    buf_add(&log, smoke_test_log(&check->smoke_test, "import"));
    buf_add(&log, smoke_test_log(&check->smoke_test, "devices"));
    const char *summary =
        msg_format(check->arena, "%s sees no GPU, so it would run on the CPU", name);
    check_fact(check, LAYER_FRAMEWORK, "output", json_text(buf_text(&log)));
    if (json_is_false(json_object_get(smoke_test_facts(&check->smoke_test, "import"), "gpu")))
        check_note(check, LAYER_FRAMEWORK, HEALTH_FAILED,
                   msg_format(check->arena, "A build for the CPU has replaced the bundled one. %s",
                              FIX_REINSTALL),
                   "%s was built without CUDA, so it would run on the CPU", name);
    else if (check->probe.status != GPU_OK)
        check_note(check, LAYER_FRAMEWORK, HEALTH_FAILED, NULL, "%s", summary);
    else
        check_fail_from_log(
            check, LAYER_FRAMEWORK, summary, buf_str(&log),
            check->system->is_windows
                ? N_("Install NVIDIA's driver again. --json has the framework's own output.")
                : N_("Check that this user may open /dev/nvidia*, and that JAX_PLATFORMS is "
                     "not set. --json has the framework's own output."));
    if (smoke_test_failure(&check->smoke_test, "devices"))
        check_note(check, LAYER_FRAMEWORK, HEALTH_FAILED, NULL, "%s",
                   smoke_test_failure(&check->smoke_test, "devices"));
}

void check_framework(CheckContext *check) {
    const SmokeTest *smoke_test = &check->smoke_test;
    const json_t *import = smoke_test_facts(smoke_test, "import");
    Fields fields = {.arena = check->arena};
    TextList gpus = field_text_list(&fields, smoke_test_facts(smoke_test, "devices"), "gpus");
    const char *name = str_format(check->arena, "%s %s", field_text(&fields, import, "module"),
                                  field_text(&fields, import, "version"));
    check_fact(check, LAYER_FRAMEWORK, "version", json_text(json_get_text(import, "version")));
    check_fact(check, LAYER_FRAMEWORK, "gpus", json_text_list(&gpus));
    if (check_step_failed(check, LAYER_FRAMEWORK, "import", N_("importing the framework")))
        return;
    if (!import)
        check_note(check, LAYER_FRAMEWORK, HEALTH_SKIPPED, NULL, "%s",
                   smoke_test_facts(smoke_test, "python")
                       ? N_("the prefix has no TensorFlow, PyTorch or JAX")
                       : N_("Python did not run"));
    else if (text_equal(smoke_test->broken_step, "devices"))
        check_step_failed(check, LAYER_FRAMEWORK, "devices", N_("looking for a GPU"));
    else if (gpus.len > 0)
        check_note(check, LAYER_FRAMEWORK, HEALTH_OK, NULL, "%s sees %s", name,
                   msg_join(check->arena, &gpus, ", "));
    else if (json_object_get(smoke_test->steps, "devices"))
        fail_for_no_gpu(check, name);
    else
        check_note(check, LAYER_FRAMEWORK, HEALTH_OK, NULL, "%s imports%s", name,
                   check->report->needs_gpu ? N_("; it was not asked for a GPU") : "");
}

static double number_in(const json_t *facts, const char *key) {
    return json_number_value(json_object_get(facts, key));
}

/* Returns the timing as text, or NULL if there is none. */
static const char *judge_task(CheckContext *check, LayerId id, size_t task) {
    Arena *arena = check->arena;
    const char *step = str_format(arena, "%s %s", tasks[task].step, layer_names[id]);
    const char *doing = tasks[task].label;
    json_t *facts = smoke_test_facts(&check->smoke_test, step);
    if (check_step_failed(check, id, step, doing) || !facts)
        return NULL;
    check_fact(check, id, tasks[task].step, json_incref(facts));
    if (!json_is_number(json_object_get(facts, "error")) || number_in(facts, "error") > ERROR_MAX)
        check_note(check, id, HEALTH_FAILED,
                   id == LAYER_GPU
                       ? N_("Do not train with this. Bundle a stack that has kernels for "
                            "the card; if this one has, suspect the card or its driver.")
                       : FIX_REINSTALL,
                   "%s gave a wrong result", doing);
    double seconds = number_in(facts, "seconds");
    double on_cpu = number_in(
        smoke_test_facts(&check->smoke_test, str_format(arena, "%s cpu", tasks[task].step)),
        "seconds");
    const char *ratio = id == LAYER_GPU && seconds > 0 && on_cpu > 0
                            ? msg_format(arena, " (%.1f times the CPU's speed)", on_cpu / seconds)
                            : "";
    return msg_format(arena, "%s in %.1f ms%s", tasks[task].label, seconds * 1000, ratio);
}

static void check_device(CheckContext *check, LayerId id, const char *why_not) {
    TextList timings = {0};
    for (size_t i = 0; i < COUNT(tasks); i++) {
        const char *timing = judge_task(check, id, i);
        if (timing)
            list_add(check->arena, &timings, timing);
    }
    if (check->report->layers[id].summary)
        return;
    if (timings.len == COUNT(tasks))
        check_note(check, id, HEALTH_OK, NULL, "right results: %s",
                   msg_join(check->arena, &timings, ", "));
    else
        check_note(check, id, HEALTH_SKIPPED, NULL, "%s", why_not);
}

/* A framework also tries libraries that it can do without, and the GPU has just worked. */
static bool may_strike_later(const LogFinding *finding) {
    return finding->role != ROLE_HARMLESS && finding->missing.len == 0;
}

void check_computation(CheckContext *check) {
    const LogFindings *findings = &check->report->findings;
    check_device(check, LAYER_CPU, N_("nothing was computed"));
    check_device(check, LAYER_GPU,
                 check->report->needs_gpu ? N_("nothing was computed on a GPU")
                                          : N_("none is needed"));
    if (check->report->layers[LAYER_GPU].status != HEALTH_OK)
        return;
    for (size_t i = 0; i < findings->len; i++)
        if (may_strike_later(&findings->items[i]))
            check_note(check, LAYER_GPU, HEALTH_WARNING, findings->items[i].fix, "%s",
                       findings->items[i].cause);
}
