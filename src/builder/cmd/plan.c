#include "builder/cmd/commands.h"
#include "builder/cmd/online.h"
#include "builder/cmd/plan_table.h"
#include "builder/input/targets.h"
#include "builder/resolve/resolve.h"
#include "core/base/dotted.h"
#include "core/cli/catalog_option.h"

static const Option own_options[] = {
    {.name = "table",
     .help = N_("List every release of the frameworks, with its CUDA, cuDNN and verdict")},
    {0},
};

static const char *extra_cuda_note(Arena *arena, const Verdict *verdict) {
    const char *named = verdict->extra_cuda->series;
    TextList lines = {0};
    list_add(arena, &lines,
             msg_format(arena,
                        "%s.\nThe framework gets CUDA %s instead. CUDA %s is also installed, in "
                        "PREFIX/%s.\nIf you do not need CUDA %s, leave it out to get a smaller "
                        "bundle.\nYou do not need to name the CUDA version that nvidia-smi shows.",
                        verdict->mismatch, verdict->cuda, named, EXTRA_CUDA_FOLDER, named));
    /* The first alternative is the stack that is shown. */
    if (verdict->alternatives.len > 1)
        list_add(arena, &lines,
                 msg_format(arena, "If the framework must use CUDA %s, ask for %s.", named,
                            verdict->alternatives.items[1]));
    return msg_join(arena, &lines, "\n");
}

static void add_notes(Arena *arena, const Verdict *verdict, TextList *notes) {
    const char *variant = verdict->variant ? verdict->variant : verdict->other_variant;
    if (verdict->extra_cuda && verdict->mismatch)
        list_add(arena, notes, extra_cuda_note(arena, verdict));
    if (text_equal(variant, "cpu"))
        list_add(arena, notes,
                 N_("The cpu build is only on PyTorch's own index, whose address ends in "
                    "/cpu.\nUnless you give that with --extra-index-url, `build` uses conda's CPU "
                    "build, which may be an older release."));
    else if (variant)
        list_add(arena, notes,
                 msg_format(arena,
                            "The %s build is only on PyTorch's own index.\nWhen you build, add "
                            "--extra-index-url with the address of that index, which ends in /%s.",
                            variant, variant));
    if (verdict->cuda_by_range)
        list_add(arena, notes,
                 N_("CUDA and cuDNN come as wheels.\nThe bundle may get newer versions than "
                    "these, with the same major version."));
    list_add_all(arena, notes, &verdict->notes);
}

static const char *framework_of(Arena *arena, const Verdict *verdict) {
    if (!verdict->project)
        return NULL;
    return str_format(arena, "%s%s%s%s%s", verdict->project, verdict->version ? " " : "",
                      str_from(verdict->version).ptr, verdict->variant ? "+" : "",
                      str_from(verdict->variant).ptr);
}

static const char *companions_of(Arena *arena, const Pair *pair) {
    TextList parts = {0};
    for (PairPart part = PAIR_TORCHVISION; pair && part < PAIR_COUNT; part++)
        if (pair->versions[part])
            list_add(arena, &parts,
                     str_format(arena, "%s %s", pair_projects[part], pair->versions[part]));
    return parts.len ? msg_format(arena, "%s (for torch %s)", list_join(arena, &parts, ", "),
                                  pair->versions[PAIR_TORCH])
                     : NULL;
}

/* What `plan` shows, whether it comes from the catalog or from a lock. */
typedef struct {
    Status status;
    bool is_refused, has_other_stacks;
    Stack stack;
    const char *glibc, *companions, *required_driver;
    TextList notes, warnings, alternatives;
} Report;

static const char *driver_of(Arena *arena, const Report *report) {
    const char *required = report->required_driver, *full = report->stack.gpu.driver;
    if (!required)
        return NULL;
    if (!dotted_is_older(required, full))
        return msg_format(arena, "%s or later is required.", required);
    return msg_format(arena,
                      "%s or later is required.\n%s or later adds newer CUDA features, and can "
                      "compile PTX code for newer cards.",
                      required, full);
}

static void show(CommandContext *cli, const Report *report) {
    static const char *const verdicts[] = {
        [STATUS_OK] = N_("ok (these versions work together)"),
        [STATUS_REPAIRED] =
            N_("repaired (it works, but not with the CUDA or cuDNN that you named)"),
        [STATUS_UNKNOWN] = N_("unknown (gapcrate cannot check this stack, but can build it)")};
    Arena *arena = cli->arena;
    const Stack *stack = &report->stack;
    const char *rows[][2] = {
        {N_("Verdict:"),
         report->is_refused ? N_("refused (this stack cannot work)") : verdicts[report->status]},
        {N_("Framework:"), stack->framework},
        {N_("Use with:"), report->companions},
        {N_("Python:"), stack->python},
        {N_("CUDA:"), stack->cuda},
        {N_("cuDNN:"), stack->cudnn},
        {N_("Driver:"), driver_of(arena, report)},
        {N_("GPU code:"), stack->gpu.kernels.len
                              ? msg_format(arena, "It is compiled for compute capability %s.",
                                           msg_join(arena, &stack->gpu.kernels, ", "))
                              : NULL},
        {N_("glibc:"),
         report->glibc ? msg_format(arena, "%s or later is required.", report->glibc) : NULL}};
    for (size_t i = 0; i < COUNT(rows); i++)
        if (rows[i][1])
            console_row(cli->console, ROW_MARGIN, rows[i][0], "%s", rows[i][1]);
    for (size_t i = 0; i < report->notes.len; i++)
        console_row(cli->console, ROW_MARGIN, N_("Note:"), "%s", report->notes.items[i]);
    if (!report->is_refused && !cli->is_in_wizard)
        console_row(cli->console, ROW_MARGIN, N_("Next:"),
                    "To make the bundle, run the same command with `build` in place of `plan`.");
    if (report->has_other_stacks && !cli->is_in_wizard)
        console_row(cli->console, ROW_MARGIN, "",
                    "To compare releases, run `gapcrate plan --table` for the same machine.");
    for (size_t i = 0; i < report->warnings.len; i++)
        console_warn(cli->console, "%s", report->warnings.items[i]);
}

static void put_json(CommandContext *cli, const Report *report) {
    TextList notes = {0}, specs = {0};
    list_add_all(cli->arena, &notes, &report->notes);
    list_add_all(cli->arena, &notes, &report->warnings);
    for (size_t i = 0; i < report->alternatives.len; i++)
        list_add(cli->arena, &specs,
                 str_replace(cli->arena, str_from(report->alternatives.items[i]), "\"", ""));
    json_put_text(cli->result, "verdict", verdict_name(report->status, report->is_refused));
    json_put_text(cli->result, "framework", report->stack.framework);
    json_put_text(cli->result, "python", report->stack.python);
    json_put_text(cli->result, "cuda", report->stack.cuda);
    json_put_text(cli->result, "cudnn", report->stack.cudnn);
    json_put_text(cli->result, "extra_cuda", report->stack.extra_cuda);
    json_put_text(cli->result, "glibc", report->glibc);
    json_put(cli->result, "gpu", gpu_needs_to_json(&report->stack.gpu));
    json_put(cli->result, "notes", json_text_list(&notes));
    json_put(cli->result, "warnings", json_text_list(&report->warnings));
    json_put(cli->result, "alternatives", json_text_list(&specs));
}

static bool plan_request(CommandContext *cli, const Input *input, Report *report, Err *err) {
    Arena *arena = cli->arena;
    const Request *request = &input->request;
    BuilderContext context = {.console = cli->console, .newer_catalog = input->newer_catalog};
    ResolveOptions options = {.request = request, .context = &context};
    Verdict verdict;
    bool works = resolve_verdict(arena, &options, &verdict, &report->warnings, err);
    report->alternatives = verdict.alternatives;
    if (!works || !target_check_cpu(arena, input->newer_catalog, &request->target,
                                    framework_of(arena, &verdict), err))
        return false;
    bool is_unchecked = !verdict.project && !verdict.cuda;
    report->status = is_unchecked ? STATUS_UNKNOWN : verdict.status;
    report->has_other_stacks = verdict.other_stacks.len > 0;
    report->stack = (Stack){.framework = framework_of(arena, &verdict),
                            .python = verdict.python,
                            .cuda = verdict.cuda,
                            .cudnn = verdict.cudnn,
                            .extra_cuda = verdict.extra_cuda ? verdict.extra_cuda->series : NULL,
                            .gpu = verdict.gpu};
    report->glibc = target_system(&request->target)->has_glibc ? verdict.glibc : NULL;
    report->companions = companions_of(arena, verdict.pair);
    add_notes(arena, &verdict, &report->notes);
    if (is_unchecked)
        list_add(
            arena, &report->notes,
            N_("You named no wheel of TensorFlow, PyTorch or JAX, and `plan` checks only "
               "those.\n`lock` checks more, and `build` checks the GPU code of every package."));
    return true;
}

static bool plan_lock(CommandContext *cli, const Input *input, Report *report, Err *err) {
    const Lock *lock = &input->lock;
    if (!cli_check_target(cli, input, lock, &report->warnings, err))
        return false;
    bool is_unchecked = lock->stack.cuda ? !lock->stack.gpu.driver_floor : !lock->stack.framework;
    report->status = is_unchecked             ? STATUS_UNKNOWN
                     : lock->stack.extra_cuda ? STATUS_REPAIRED
                                              : STATUS_OK;
    report->stack = lock->stack;
    report->glibc = lock->target.glibc;
    report->notes = lock->notes;
    return true;
}

static bool find_driver(Arena *arena, const Input *input, Report *report, Err *err) {
    Target target = input->lock.target;
    Machine machine;
    target_override(arena, &target, &input->request.target);
    if (!machine_of_target(arena, input->newer_catalog, &target, &machine, err))
        return false;
    report->required_driver = driver_required(arena, &report->stack.gpu, &machine.cards);
    return true;
}

static bool run(CommandContext *cli, Err *err) {
    Input input;
    Report report = {0};
    if (cli_has(cli, "table"))
        return cli_plan_table(cli, err);
    if (!cli_read_input(cli, &input, err))
        return false;
    bool works = input.is_lock ? plan_lock(cli, &input, &report, err)
                               : plan_request(cli, &input, &report, err);
    works = works && find_driver(cli->arena, &input, &report, err);
    if (!works && err->kind != ERR_UNFIT)
        return false;
    if (!works) {
        report.is_refused = true;
        targets_name_limits(&input.request.target, err);
    }
    show(cli, &report);
    if (!works)
        list_add(cli->arena, &report.notes, msg_format(cli->arena, "%s; %s", err->text, err->hint));
    put_json(cli, &report);
    return works;
}

const Command cmd_plan = {
    .name = "plan",
    .usage = "SPEC_OR_FILE...",
    .about = N_("Check a stack against a machine, and choose the versions that you left out"),
    .example = "tf --gpu \"RTX 3090\" --driver 470.82",
    .max_operands = SIZE_MAX,
    .options = {own_options, target_options, catalog_options},
    .run = run,
};
