#include "core/base/path.h"
#include "core/base/text.h"
#include "core/cli/catalog_option.h"
#include "core/cli/shell_word.h"
#include "core/os/input.h"
#include "core/os/process.h"
#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/doctor/report.h"

#include <inttypes.h>

#define DEFAULT_SECONDS 600
#define SECONDS_MAX 86400
#define FINDING_MARGIN 13
#define LAYER_MARGIN 23

static const Option options[] = {
    {"log", "FILE", "A framework's output to explain, or - for standard input"},
    {"timeout", "SECONDS", "How long the framework may take (default: 600)"},
    {0},
};

/* `label` goes into the margin of the first line. */
static void show_wrapped(Call *call, int margin, const char *label, const char *text) {
    TextList lines = text_wrap(call->arena, text, (size_t)(SCREEN_WIDTH - margin));
    for (size_t i = 0; i < lines.len; i++)
        console_result(call->console, "%-*s%s", margin, i == 0 ? label : "", lines.items[i]);
}

static void show_finding(Call *call, const Finding *finding) {
    static const char *const labels[ROLE_COUNT] = {
        "Root cause:", "As a result:", "Also:", "Harmless:"};
    static const char *const effects[SEVERITY_COUNT] = {"stops the program",
                                                        "the GPU cannot be used",
                                                        "falls back to the CPU",
                                                        "may stop the program",
                                                        "a warning",
                                                        "harmless"};
    show_wrapped(call, FINDING_MARGIN, labels[finding->role], finding->cause);
    if (finding->role == ROLE_HARMLESS)
        return;
    show_wrapped(call, FINDING_MARGIN, "  seen:",
                 str_format(call->arena, "line %" PRIu64 ", \"%s\" (%s)", finding->line,
                            finding->evidence, effects[finding->severity]));
    if (finding->fix && finding->role != ROLE_CONSEQUENCE)
        show_wrapped(call, FINDING_MARGIN, "  fix:", finding->fix);
}

/* A NULL path is standard input. An empty log shows nothing. */
static bool explain_log(Call *call, const char *path, bool *empty, Err *err) {
    const json_t *newer = NULL;
    LogCatalog catalog;
    if (!call_newer_catalog(call, &newer, err) || !logs_load(call->arena, newer, &catalog, err))
        return false;
    Explainer *explainer = explainer_new(call->arena, &catalog);
    if (!path)
        console_status(call->console, "Reading a log from standard input, until it ends");
    if (!os_pour_input(path, explainer_sink(explainer), err))
        return false;
    Findings findings = explainer_finish(explainer);
    const Finding *root = findings_root(&findings);
    *empty = explainer_saw_nothing(explainer);
    if (*empty)
        return true;
    json_put_text(call->result, "root_cause", root ? root->rule->id : NULL);
    json_put(call->result, "findings", findings_to_json(&findings));
    for (size_t i = 0; i < findings.len; i++)
        show_finding(call, &findings.items[i]);
    if (!root)
        console_result(call->console,
                       "No known fault is in this log, which does not prove that there is none.\n"
                       "To test an environment, run `%s doctor PREFIX`.",
                       call->program);
    return true;
}

static bool run_on_log(Call *call, const char *path, Err *err) {
    bool empty = false;
    if (call->operands.len > 0) {
        err_set(err, ERR_INPUT, "doctor takes a PREFIX or --log, not both");
        return err_hint(err, "run it once for each");
    }
    if (!explain_log(call, text_equal(path, "-") ? NULL : path, &empty, err))
        return false;
    if (!empty)
        return true;
    err_set(err, ERR_INPUT, "the log '%s' is empty", path);
    return err_hint(err, "errors go to standard error: save them with `COMMAND > FILE 2>&1`");
}

/* Activation sets one of these, and so do other tools, for environments that are not ours. */
static const char *active_prefix(Arena *arena) {
    const char *folders[] = {os_env("VIRTUAL_ENV"), os_env("CONDA_PREFIX")};
    for (size_t i = 0; i < COUNT(folders); i++)
        if (folders[i] && receipt_exists(os_absolute_path(arena, folders[i])))
            return folders[i];
    return NULL;
}

static bool read_order(Call *call, CheckupOrder *order, Err *err) {
    const char *typed = call->operands.len ? call->operands.items[0] : active_prefix(call->arena);
    Receipt *receipt = ARENA_NEW(call->arena, Receipt, 1);
    *order = (CheckupOrder){.receipt = receipt, .seconds = DEFAULT_SECONDS};
    if (!call_number(call, "timeout", 1, SECONDS_MAX, &order->seconds, err))
        return false;
    if (typed && os_stat(typed).kind == OS_FILE) {
        err_set(err, ERR_INPUT, "'%s' is a file, not an installed prefix", typed);
        return err_hint(err, "to explain a log, give it as --log %s",
                        shell_word(call->arena, typed));
    }
    order->prefix = typed ? call_prefix(call, typed) : NULL;
    return call_newer_catalog(call, &order->newer, err) &&
           (!typed || receipt_load(call->arena, order->prefix, receipt, err));
}

static void show_layer(Call *call, const char *name, const Layer *layer) {
    const char *status = layer->status == HEALTH_FAILED ? "FAILED" : health_names[layer->status];
    show_wrapped(call, LAYER_MARGIN, str_format(call->arena, "%-8s %s", status, name),
                 layer->summary);
    for (size_t i = 0; i < layer->details.len; i++)
        show_wrapped(call, LAYER_MARGIN, "", layer->details.items[i]);
    if (layer->fix)
        show_wrapped(call, LAYER_MARGIN, "           fix:", layer->fix);
}

/* Every failure is named, since the first is often only that this is a login node. */
static bool conclude(Call *call, const Checkup *checkup, Err *err) {
    TextList failures = {0};
    size_t first = 0;
    for (size_t i = 0; i < checkup->count; i++) {
        if (checkup->layers[i].status != HEALTH_FAILED)
            continue;
        first = failures.len ? first : i;
        list_add(call->arena, &failures,
                 str_format(call->arena, "%s: %s", layer_names[i], checkup->layers[i].summary));
    }
    bool on_gpu = checkup->layers[LAYER_GPU].status == HEALTH_OK ||
                  checkup->layers[LAYER_GPU].status == HEALTH_WARNING;
    json_put(call->result, "ok", json_boolean(failures.len == 0));
    json_put(call->result, "needs_gpu", json_boolean(checkup->needs_gpu));
    json_put(call->result, "computed_on_gpu", json_boolean(on_gpu));
    json_put_text(call->result, "first_failure", failures.len ? layer_names[first] : NULL);
    if (failures.len == 0) {
        console_result(call->console, "%s",
                       on_gpu ? "The GPU works."
                       : checkup->layers[LAYER_CPU].status == HEALTH_OK
                           ? "It works, on the CPU."
                           : "No fault was found, but nothing was computed.");
        return true;
    }
    err_set(err, ERR_UNFIT, "%s\n  %s",
            checkup->needs_gpu && !on_gpu ? "THE GPU CANNOT BE USED"
                                          : "this environment does not run as it was bundled",
            list_join(call->arena, &failures, "\n  "));
    return checkup->layers[first].fix && err_hint(err, "%s", checkup->layers[first].fix);
}

static bool run_checkup(Call *call, Err *err) {
    CheckupOrder order;
    Checkup checkup;
    if (!read_order(call, &order, err))
        return false;
    if (order.prefix)
        console_status(call->console, "Examining %s (%s)", order.prefix,
                       stack_summary(call->arena, &order.receipt->manifest.stack));
    else
        console_note(call->console, "no PREFIX is given or active: checking card and driver only");
    if (!checkup_run(call->arena, &order, &checkup, err))
        return false;
    json_put_text(call->result, "prefix", order.prefix);
    json_put(call->result, "layers", checkup_layers_to_json(&checkup));
    json_put(call->result, "findings", findings_to_json(&checkup.findings));
    for (size_t i = 0; i < checkup.count; i++)
        show_layer(call, layer_names[i], &checkup.layers[i]);
    return conclude(call, &checkup, err);
}

static bool run(Call *call, Err *err) {
    bool no_log = true;
    if (call_has(call, "log"))
        return run_on_log(call, call_value(call, "log"), err);
    if (call->operands.len == 0 && os_input_is_redirected() &&
        !explain_log(call, NULL, &no_log, err))
        return false;
    return !no_log || run_checkup(call, err);
}

const Command cmd_doctor = {
    .name = "doctor",
    .usage = "[PREFIX]",
    .about = "Find out whether the GPU works, and why not; or explain an error log",
    .example = "~/tf2",
    .max_operands = 1,
    .options = {options, catalog_options},
    .run = run,
};
