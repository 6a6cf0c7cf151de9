#include "unpack/doctor/check.h"

#include "core/base/path.h"
#include "core/os/process.h"

const char *const layer_names[LAYER_COUNT] = {
    N_("card"),         N_("driver"),    N_("python"), N_("libraries"), N_("versions"),
    N_("surroundings"), N_("framework"), N_("cpu"),    N_("gpu"),       N_("packages")};
const char *const health_names[HEALTH_COUNT] = {"skipped", "ok", "warning", "failed"};

void check_note(CheckContext *check, LayerId id, Health status, const char *fix, const char *format,
                ...) {
    Layer *layer = &check->report->layers[id];
    va_list args;
    va_start(args, format);
    const char *text = msg_vformat(check->arena, format, args);
    va_end(args);
    if (layer->summary && status <= layer->status) {
        list_add(check->arena, &layer->details, text);
        return;
    }
    if (layer->summary)
        list_add(check->arena, &layer->details, layer->summary);
    *layer = (Layer){.status = status,
                     .summary = text,
                     .fix = fix,
                     .details = layer->details,
                     .facts = layer->facts};
}

void check_fact(CheckContext *check, LayerId id, const char *key, json_t *value) {
    json_put(check->report->layers[id].facts, key, value);
}

void check_fail_from_log(CheckContext *check, LayerId id, const char *summary, Str log,
                         const char *fix) {
    LogFindings findings = explain_text(check->arena, &check->logs, log);
    const LogFinding *root = findings_root(&findings);
    if (root && root->severity == SEVERITY_WARNING)
        root = NULL;
    check_note(check, id, HEALTH_FAILED, root ? root->fix : fix, "%s", summary);
    if (!root)
        return;
    check_note(check, id, HEALTH_FAILED, NULL, "%s", root->cause);
    check_fact(check, id, "cause", json_text(root->rule->id));
}

bool check_step_failed(CheckContext *check, LayerId id, const char *step, const char *doing) {
    const char *failure = smoke_test_failure(&check->smoke_test, step);
    if (!failure)
        return false;
    bool hung = check->smoke_test.hung && text_equal(check->smoke_test.broken_step, step);
    const char *fix = hung
                          ? N_("Allow more time with --timeout: a slow disk delays the import, and "
                               "compiling kernels for a newer card can take half an hour. If it "
                               "still hangs, see whether nvidia-smi answers.")
                          : FIX_REINSTALL;
    Str log = smoke_test_log(&check->smoke_test, step);
    check_fact(check, id, "output", json_text(str_copy(check->arena, str_trim(log))));
    /* Here the interpreter is the right one, whatever a log would suggest. */
    bool lacks_module = str_starts(str_from(failure), "ModuleNotFoundError");
    check_fail_from_log(check, id, msg_format(check->arena, "%s failed: %s", doing, failure),
                        lacks_module ? STR("") : log, fix);
    return true;
}

/* NULL if the bundle names no framework. */
static const char *framework_module(const Stack *stack) {
    static const struct {
        const char *project, *module;
    } modules[] = {{"tensorflow", "tensorflow"},
                   {"tf", "tensorflow"},
                   {"torch", "torch"},
                   {"pytorch", "torch"},
                   {"jax", "jax"}};
    for (size_t i = 0; i < COUNT(modules); i++)
        if (str_starts(str_from(stack->framework), modules[i].project))
            return modules[i].module;
    return NULL;
}

/* A card or driver that is known to be unfit is left alone: it may hang. One that nvidia-smi did
 * not show is still tried, since a container may have the driver without that program. */
static bool may_try_gpu(const CheckContext *check) {
    const Layer *layers = check->report->layers;
    bool is_for_gpu = (check->stack.cuda || check->stack.host_cuda) &&
                      !str_has(str_from(check->stack.framework), "cpu");
    if (!is_for_gpu || check->probe.status == GPU_NO_ANSWER)
        return false;
    return check->probe.status != GPU_OK || (layers[LAYER_CARD].status != HEALTH_FAILED &&
                                             layers[LAYER_DRIVER].status != HEALTH_FAILED);
}

static bool try_framework(CheckContext *check, uint64_t seconds, Err *err) {
    SmokeTestOptions options = {.prefix = check->prefix,
                                .python = path_join(check->arena, check->prefix, check->python),
                                .module = framework_module(&check->stack),
                                .use_gpu = may_try_gpu(check),
                                .imports = check->receipt->manifest.imports,
                                .seconds = seconds};
    if (!check->stack.python)
        return true;
    list_add_all(check->arena, &options.libraries,
                 check->stack.libraries.len ? &check->stack.libraries
                                            : &check->installed.gpu_names);
    list_add_all(check->arena, &options.gpu_libraries, &check->logs.cuda_libraries);
    list_add(check->arena, &options.gpu_libraries, check->system->driver_library);
    return smoke_test_run(check->arena, &options, &check->smoke_test, err);
}

static void explain_output(CheckContext *check) {
    AUTO(buf_free) Buf output = {0};
    json_t *steps = check->smoke_test.steps;
    for (void *at = json_object_iter(steps); at; at = json_object_iter_next(steps, at))
        buf_add(&output, smoke_test_log(&check->smoke_test, json_object_iter_key(at)));
    if (check->smoke_test.broken_step && !json_object_get(steps, check->smoke_test.broken_step))
        buf_add(&output, smoke_test_log(&check->smoke_test, check->smoke_test.broken_step));
    check->report->findings = explain_text(check->arena, &check->logs, buf_str(&output));
}

/* A right result from the GPU outweighs what nvidia-smi failed to show. */
static void trust_the_result(DoctorReport *report) {
    Health gpu = report->layers[LAYER_GPU].status;
    for (LayerId id = LAYER_CARD; id <= LAYER_DRIVER; id++) {
        Layer *layer = &report->layers[id];
        if (layer->status == HEALTH_FAILED && (gpu == HEALTH_OK || gpu == HEALTH_WARNING)) {
            layer->status = HEALTH_WARNING;
            layer->fix = N_("No fix is needed: the framework reached a GPU anyway.");
        }
    }
}

bool doctor_report_run(Arena *arena, const DoctorOptions *options, DoctorReport *out, Err *err) {
    CheckContext check = {.arena = arena,
                          .prefix = options->prefix,
                          .system = platform_named(os_platform(arena))->system,
                          .report = out};
    if (options->prefix) {
        const Manifest *manifest = &options->receipt->manifest;
        check.receipt = options->receipt;
        check.stack = manifest->stack;
        check.system = target_system(&manifest->target);
        check.python = manifest_python(manifest);
    }
    *out = (DoctorReport){.count = options->prefix ? LAYER_COUNT : LAYER_DRIVER + 1,
                          .needs_gpu =
                              !options->prefix ||
                              stack_expects_gpu(&check.stack, &options->receipt->manifest.target)};
    for (size_t i = 0; i < LAYER_COUNT; i++)
        out->layers[i].facts = json_keep(arena, json_object());
    if (!logs_load(arena, options->newer, &check.logs, err) ||
        !cards_load(arena, options->newer, &check.cards, err) ||
        !host_probe(arena, options->newer, &check.probe, err))
        return false;
    out->needs_gpu |= check.stack.gpu.driver_floor && check.probe.status == GPU_OK;
    check_card(&check);
    check_driver(&check);
    if (!options->prefix)
        return true;
    if (!installed_read(&check, &options->receipt->manifest, err) ||
        !try_framework(&check, options->seconds, err))
        return false;
    explain_output(&check);
    check_python(&check);
    check_libraries(&check);
    check_versions(&check);
    check_environment(&check);
    check_framework(&check);
    check_computation(&check);
    check_packages_import(&check);
    trust_the_result(out);
    return true;
}

json_t *doctor_report_layers_to_json(const DoctorReport *report) {
    json_t *array = json_array();
    for (size_t i = 0; i < report->count; i++) {
        const Layer *layer = &report->layers[i];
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
