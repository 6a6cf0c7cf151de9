#include "unpack/doctor/check.h"

#include "core/base/path.h"

const char *const layer_names[LAYER_COUNT] = {
    "card", "driver", "python", "libraries", "versions", "surroundings", "framework", "cpu", "gpu"};
const char *const health_names[HEALTH_COUNT] = {"skipped", "ok", "warning", "failed"};

void exam_note(Exam *exam, LayerId id, Health status, const char *fix, const char *format, ...) {
    Layer *layer = &exam->checkup->layers[id];
    va_list args;
    va_start(args, format);
    const char *text = str_vformat(exam->arena, format, args);
    va_end(args);
    if (layer->summary && status <= layer->status) {
        list_add(exam->arena, &layer->details, text);
        return;
    }
    if (layer->summary)
        list_add(exam->arena, &layer->details, layer->summary);
    *layer = (Layer){status, text, fix, layer->details, layer->facts};
}

void exam_fact(Exam *exam, LayerId id, const char *key, json_t *value) {
    json_put(exam->checkup->layers[id].facts, key, value);
}

void exam_fail_from_log(Exam *exam, LayerId id, const char *summary, Str log, const char *fix) {
    Findings findings = explain_text(exam->arena, &exam->logs, log);
    const Finding *root = findings_root(&findings);
    if (root && root->severity == SEVERITY_WARNING)
        root = NULL;
    exam_note(exam, id, HEALTH_FAILED, root ? root->fix : fix, "%s", summary);
    if (!root)
        return;
    exam_note(exam, id, HEALTH_FAILED, NULL, "%s", root->cause);
    exam_fact(exam, id, "cause", json_text(root->rule->id));
}

bool exam_step_failed(Exam *exam, LayerId id, const char *step, const char *doing) {
    const char *failure = trial_failure(&exam->trial, step);
    if (!failure)
        return false;
    bool hung = exam->trial.hung && text_equal(exam->trial.broken_step, step);
    const char *fix = hung ? "Allow more time with --timeout: a slow disk delays the import, and "
                             "compiling kernels for a newer card can take half an hour. If it "
                             "still hangs, see whether nvidia-smi answers."
                           : FIX_REINSTALL;
    Str log = trial_log(&exam->trial, step);
    exam_fact(exam, id, "output", json_text(str_copy(exam->arena, str_trim(log))));
    /* Here the interpreter is the right one, whatever a log would suggest. */
    bool lacks_module = str_starts(str_from(failure), "ModuleNotFoundError");
    exam_fail_from_log(exam, id, str_format(exam->arena, "%s failed: %s", doing, failure),
                       lacks_module ? STR("") : log, fix);
    return true;
}

/* NULL if the bundle names no framework. */
static const char *framework_module(const Stack *stack) {
    static const struct {
        const char *project, *module;
    } modules[] = {
        {"tensorflow", "tensorflow"}, {"tf", "tensorflow"}, {"torch", "torch"}, {"jax", "jax"}};
    for (size_t i = 0; i < COUNT(modules); i++)
        if (str_starts(str_from(stack->framework), modules[i].project))
            return modules[i].module;
    return NULL;
}

/* A card or driver that is known to be unfit is left alone: it may hang. One that nvidia-smi did
 * not show is still tried, since a container may have the driver without that program. */
static bool may_try_gpu(const Exam *exam) {
    const Layer *layers = exam->checkup->layers;
    if (!exam->checkup->needs_gpu || exam->probe.status == GPU_NO_ANSWER)
        return false;
    return exam->probe.status != GPU_OK || (layers[LAYER_CARD].status != HEALTH_FAILED &&
                                            layers[LAYER_DRIVER].status != HEALTH_FAILED);
}

static bool try_framework(Exam *exam, uint64_t seconds, Err *err) {
    TrialOrder order = {exam->prefix, path_join(exam->arena, exam->prefix, exam->python),
                        framework_module(&exam->stack), may_try_gpu(exam), .seconds = seconds};
    list_add_all(exam->arena, &order.libraries,
                 exam->stack.libraries.len ? &exam->stack.libraries : &exam->installed.gpu_names);
    list_add_all(exam->arena, &order.gpu_libraries, &exam->logs.cuda_libraries);
    list_add(exam->arena, &order.gpu_libraries, exam->windows ? "nvcuda.dll" : "libcuda.so*");
    return trial_run(exam->arena, &order, &exam->trial, err);
}

static void explain_output(Exam *exam) {
    AUTO(buf_free) Buf output = {0};
    json_t *steps = exam->trial.steps;
    for (void *at = json_object_iter(steps); at; at = json_object_iter_next(steps, at))
        buf_add(&output, trial_log(&exam->trial, json_object_iter_key(at)));
    if (exam->trial.broken_step && !json_object_get(steps, exam->trial.broken_step))
        buf_add(&output, trial_log(&exam->trial, exam->trial.broken_step));
    exam->checkup->findings = explain_text(exam->arena, &exam->logs, buf_str(&output));
}

/* A right result from the GPU outweighs what nvidia-smi failed to show. */
static void trust_the_result(Checkup *checkup) {
    Health gpu = checkup->layers[LAYER_GPU].status;
    for (LayerId id = LAYER_CARD; id <= LAYER_DRIVER; id++) {
        Layer *layer = &checkup->layers[id];
        if (layer->status == HEALTH_FAILED && (gpu == HEALTH_OK || gpu == HEALTH_WARNING)) {
            layer->status = HEALTH_WARNING;
            layer->fix = "None is needed: the framework reached a GPU all the same.";
        }
    }
}

bool checkup_run(Arena *arena, const CheckupOrder *order, Checkup *out, Err *err) {
    Exam exam = {arena, order->prefix, .checkup = out};
    if (order->prefix) {
        const Manifest *manifest = &order->receipt->manifest;
        exam.stack = manifest->stack;
        exam.windows = target_is_windows(&manifest->target);
        exam.python = manifest_python(manifest);
    }
    *out = (Checkup){.count = order->prefix ? LAYER_COUNT : LAYER_DRIVER + 1,
                     .needs_gpu = !order->prefix || exam.stack.cuda || exam.stack.host_cuda};
    for (size_t i = 0; i < LAYER_COUNT; i++)
        out->layers[i].facts = json_keep(arena, json_object());
    if (!logs_load(arena, order->newer, &exam.logs, err) ||
        !cards_load(arena, order->newer, &exam.cards, err) ||
        !host_probe(arena, order->newer, &exam.probe, err))
        return false;
    check_card(&exam);
    check_driver(&exam);
    if (!order->prefix)
        return true;
    if (!installed_read(&exam, &order->receipt->manifest, err) ||
        !try_framework(&exam, order->seconds, err))
        return false;
    explain_output(&exam);
    check_python(&exam);
    check_libraries(&exam);
    check_versions(&exam);
    check_surroundings(&exam);
    check_framework(&exam);
    check_computation(&exam);
    trust_the_result(out);
    return true;
}

json_t *checkup_layers_to_json(const Checkup *checkup) {
    json_t *array = json_array();
    for (size_t i = 0; i < checkup->count; i++) {
        const Layer *layer = &checkup->layers[i];
        json_t *object = json_object();
        json_put_text(object, "name", layer_names[i]);
        json_put_text(object, "status", health_names[layer->status]);
        json_put_text(object, "summary", layer->summary);
        json_put_text(object, "fix", layer->fix);
        json_put(object, "details", json_text_list(&layer->details));
        json_put(object, "facts", json_incref(layer->facts));
        json_push(array, object);
    }
    return array;
}
