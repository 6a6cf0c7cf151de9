#include "core/base/columns.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/cli/catalog_option.h"
#include "core/cli/open_bundle.h"
#include "core/cli/shell_word.h"
#include "core/os/input.h"
#include "core/os/process.h"
#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/doctor/report.h"

#define DEFAULT_SECONDS 600
#define SECONDS_MAX 86400
#define FINDING_MARGIN 13
#define LAYER_MARGIN 23
#define STATUS_WIDTH 9

static const Option own_options[] = {
    {"log", "FILE", N_("Explain this output of a framework; - means standard input")},
    {"timeout", "SECONDS", N_("How long the framework may take (default: 600)")},
    {0},
};

/* `label` goes into the margin of the first line. */
static void show_wrapped(CommandContext *cli, size_t margin, const char *label, const char *text) {
    TextList lines = text_wrap(cli->arena, msg_translate(cli->arena, text), SCREEN_WIDTH - margin);
    for (size_t i = 0; i < lines.len; i++)
        console_row(cli->console, margin, i == 0 ? label : "", "%s", lines.items[i]);
}

static void show_finding(CommandContext *cli, const LogFinding *finding) {
    static const char *const labels[ROLE_COUNT] = {N_("Root cause:"), N_("As a result:"),
                                                   N_("Also:"), N_("Harmless:")};
    static const char *const effects[SEVERITY_COUNT] = {N_("stops the program"),
                                                        N_("the GPU cannot be used"),
                                                        N_("falls back to the CPU"),
                                                        N_("may stop the program"),
                                                        N_("a warning"),
                                                        N_("not a problem")};
    show_wrapped(cli, FINDING_MARGIN, labels[finding->role], finding->cause);
    if (finding->role == ROLE_HARMLESS)
        return;
    show_wrapped(cli, FINDING_MARGIN, N_("  seen:"),
                 msg_format(cli->arena, "line %ju, \"%s\" (%s)", finding->line, finding->evidence,
                            effects[finding->severity]));
    if (finding->fix && finding->role != ROLE_CONSEQUENCE)
        show_wrapped(cli, FINDING_MARGIN, N_("  fix:"), finding->fix);
}

/* A NULL path is standard input. An empty log shows nothing. */
static bool explain_log(CommandContext *cli, const char *path, bool *empty, Err *err) {
    const json_t *newer = NULL;
    LogCatalog catalog;
    if (!cli_newer_catalog(cli, &newer, err) || !logs_load(cli->arena, newer, &catalog, err))
        return false;
    Explainer *explainer = explainer_new(cli->arena, &catalog);
    if (!path)
        console_status(cli->console, "Reading a log from standard input, until it ends");
    if (!os_copy_input(path, explainer_sink(explainer), err))
        return false;
    LogFindings findings = explainer_finish(explainer);
    const LogFinding *root = findings_root(&findings);
    *empty = explainer_saw_nothing(explainer);
    if (*empty)
        return true;
    json_put_text(cli->result, "root_cause", root ? root->rule->id : NULL);
    json_put(cli->result, "findings", findings_to_json(&findings));
    for (size_t i = 0; i < findings.len; i++)
        show_finding(cli, &findings.items[i]);
    if (!root)
        console_result(cli->console,
                       "This log shows no fault that gapcrate knows. There may still be another "
                       "one.\nTo test an environment, run `%s doctor PREFIX`.",
                       cli->program);
    return true;
}

static bool run_on_log(CommandContext *cli, const char *path, Err *err) {
    bool empty = false;
    if (cli->operands.len > 0) {
        err_set(err, ERR_INPUT, "doctor takes a PREFIX or --log, not both");
        return err_hint(err, "run it once for each");
    }
    console_step(cli->console, NULL); /* the user may be pasting it */
    if (!explain_log(cli, text_equal(path, "-") ? NULL : path, &empty, err))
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

static bool read_order(CommandContext *cli, DoctorOptions *options, Err *err) {
    const char *typed = cli->operands.len ? cli->operands.items[0] : active_prefix(cli->arena);
    Receipt *receipt = ARENA_NEW(cli->arena, Receipt, 1);
    *options = (DoctorOptions){.receipt = receipt, .seconds = DEFAULT_SECONDS};
    if (!cli_number(cli, "timeout", 1, SECONDS_MAX, &options->seconds, err))
        return false;
    if (typed && os_stat(typed).kind == OS_FILE) {
        err_set(err, ERR_INPUT, "'%s' is a file, not an installed prefix", typed);
        return err_hint(err, "to explain a log, give it as --log %s",
                        shell_word(cli->arena, typed));
    }
    options->prefix = typed ? cli_prefix(cli, typed) : NULL;
    return cli_newer_catalog(cli, &options->newer, err) &&
           (!typed || receipt_load(cli->arena, options->prefix, receipt, err));
}

static void show_layer(CommandContext *cli, const char *name, const Layer *layer) {
    static const char *const statuses[HEALTH_COUNT] = {N_("skipped"), N_("ok"), N_("warning"),
                                                       N_("FAILED")};
    const char *status =
        text_pad(cli->arena, msg_translate(cli->arena, statuses[layer->status]), STATUS_WIDTH);
    show_wrapped(cli, LAYER_MARGIN,
                 str_format(cli->arena, "%s%s", status, msg_translate(cli->arena, name)),
                 layer->summary);
    for (size_t i = 0; i < layer->details.len; i++)
        show_wrapped(cli, LAYER_MARGIN, "", layer->details.items[i]);
    if (layer->fix)
        show_wrapped(cli, LAYER_MARGIN, N_("         fix:"), layer->fix);
}

/* Every failure is named, since the first is often only that this is a login node. */
static bool conclude(CommandContext *cli, const DoctorReport *report, Err *err) {
    TextList failures = {0};
    size_t first = 0;
    for (size_t i = 0; i < report->count; i++) {
        if (report->layers[i].status != HEALTH_FAILED)
            continue;
        first = failures.len ? first : i;
        list_add(cli->arena, &failures,
                 msg_format(cli->arena, "%s: %s", layer_names[i], report->layers[i].summary));
    }
    bool on_gpu = report->layers[LAYER_GPU].status == HEALTH_OK ||
                  report->layers[LAYER_GPU].status == HEALTH_WARNING;
    json_put(cli->result, "ok", json_boolean(failures.len == 0));
    json_put(cli->result, "needs_gpu", json_boolean(report->needs_gpu));
    json_put(cli->result, "computed_on_gpu", json_boolean(on_gpu));
    json_put_text(cli->result, "first_failure", failures.len ? layer_names[first] : NULL);
    if (failures.len == 0) {
        console_result(cli->console, "%s",
                       on_gpu ? N_("The GPU works.")
                       : report->layers[LAYER_CPU].status == HEALTH_OK
                           ? N_("It works, on the CPU.")
                           : N_("No fault was found, but nothing was computed."));
        return true;
    }
    err_set(err, ERR_UNFIT, "%s\n  %s",
            report->needs_gpu && !on_gpu ? N_("THE GPU CANNOT BE USED")
                                         : N_("this environment does not run as it was bundled"),
            msg_join(cli->arena, &failures, "\n  "));
    return report->layers[first].fix && err_hint(err, "%s", report->layers[first].fix);
}

static bool run_doctor_report(CommandContext *cli, Err *err) {
    DoctorOptions options;
    DoctorReport report;
    if (!read_order(cli, &options, err))
        return false;
    if (options.prefix)
        console_status(cli->console, "Examining %s (%s)", options.prefix,
                       stack_summary(cli->arena, &options.receipt->manifest.stack));
    else
        console_note(cli->console,
                     "no PREFIX is given or active, so only the card and driver are checked");
    if (options.prefix)
        cli_show_warnings(cli, &options.receipt->manifest);
    if (!doctor_report_run(cli->arena, &options, &report, err))
        return false;
    json_put_text(cli->result, "prefix", options.prefix);
    json_put(cli->result, "layers", doctor_report_layers_to_json(&report));
    json_put(cli->result, "findings", findings_to_json(&report.findings));
    for (size_t i = 0; i < report.count; i++)
        show_layer(cli, layer_names[i], &report.layers[i]);
    return conclude(cli, &report, err);
}

static bool run(CommandContext *cli, Err *err) {
    bool no_log = true;
    if (cli_has(cli, "log"))
        return run_on_log(cli, cli_value(cli, "log"), err);
    if (cli->operands.len == 0 && os_input_is_redirected() && !explain_log(cli, NULL, &no_log, err))
        return false;
    return !no_log || run_doctor_report(cli, err);
}

const Command cmd_doctor = {
    .name = "doctor",
    .usage = "[PREFIX]",
    .about = N_("Find out whether the GPU works, and why not; or explain an error log"),
    .example = "~/tf2",
    .max_operands = 1,
    .options = {own_options, catalog_options},
    .step = N_("Examining"),
    .run = run,
};
