#include "builder/cmd/commands.h"
#include "builder/cmd/online.h"
#include "builder/input/targets.h"
#include "builder/resolve/resolve.h"
#include "core/cli/catalog_option.h"

static const char *const status_names[] = {"ok", "repaired", "unknown"};

static void add_notes(Arena *arena, const Verdict *verdict, TextList *notes) {
    if (verdict->extra_cuda && verdict->mismatch)
        list_add(arena, notes,
                 str_format(arena,
                            "%s.\nIt gets the real CUDA %s runtime, and CUDA %s goes under "
                            "PREFIX/" EXTRA_CUDA_FOLDER ".\nTo avoid that, use %s.",
                            verdict->mismatch, verdict->cuda, verdict->extra_cuda->series,
                            list_join(arena, &verdict->alternatives, " or ")));
    const char *variant = verdict->variant ? verdict->variant : verdict->other_variant;
    if (variant)
        list_add(
            arena, notes,
            str_format(arena,
                       "the %s build is only on PyTorch's own index: give `build` that address, "
                       "which ends in /%s, with --extra-index-url",
                       variant, variant));
    if (verdict->cuda_by_range)
        list_add(
            arena, notes,
            "CUDA and cuDNN come as wheels, which may be later ones of the same major version");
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
    return parts.len ? str_format(arena, "%s (for torch %s)", list_join(arena, &parts, ", "),
                                  pair->versions[PAIR_TORCH])
                     : NULL;
}

static const char *driver_of(Arena *arena, const GpuNeeds *gpu) {
    if (!gpu->driver_floor)
        return NULL;
    return text_equal(gpu->driver, gpu->driver_floor)
               ? str_format(arena, "%s or later", gpu->driver)
               : str_format(arena, "%s or later; at least %s", gpu->driver, gpu->driver_floor);
}

/* What `plan` shows, whether it comes from the catalog or from a lock. */
typedef struct {
    const char *status;
    Stack stack;
    const char *glibc, *companions;
    TextList notes, warnings, alternatives;
} Report;

static void show(CommandContext *cli, const Report *report) {
    Arena *arena = cli->arena;
    const Stack *stack = &report->stack;
    const char *rows[][2] = {
        {"Verdict:", report->status},
        {"Framework:", stack->framework},
        {"Goes with:", report->companions},
        {"Python:", stack->python},
        {"CUDA:", stack->cuda},
        {"cuDNN:", stack->cudnn},
        {"Driver:", driver_of(arena, &stack->gpu)},
        {"Kernels:", stack->gpu.kernels.len
                         ? str_format(arena, "compute capability %s",
                                      list_join(arena, &stack->gpu.kernels, ", "))
                         : NULL},
        {"glibc:", report->glibc ? str_format(arena, "%s or later", report->glibc) : NULL}};
    for (size_t i = 0; i < COUNT(rows); i++)
        if (rows[i][1])
            console_result(cli->console, "%-11s%s", rows[i][0], rows[i][1]);
    for (size_t i = 0; i < report->notes.len; i++)
        console_result(cli->console, "Note:      %s",
                       str_replace(arena, str_from(report->notes.items[i]), "\n", "\n           "));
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
    json_put_text(cli->result, "verdict", report->status);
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
    report->status = status_names[is_unchecked ? STATUS_UNKNOWN : verdict.status];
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
        list_add(arena, &report->notes,
                 "the catalog checks the wheels of TensorFlow, PyTorch and JAX, and none is named; "
                 "`lock` checks more, and `build` reads every package's GPU code");
    return true;
}

static bool plan_lock(CommandContext *cli, const Input *input, Report *report, Err *err) {
    const Lock *lock = &input->lock;
    if (!cli_check_target(cli, input, lock, &report->warnings, err))
        return false;
    bool is_unchecked = lock->stack.cuda ? !lock->stack.gpu.driver_floor : !lock->stack.framework;
    report->status = status_names[is_unchecked             ? STATUS_UNKNOWN
                                  : lock->stack.extra_cuda ? STATUS_REPAIRED
                                                           : STATUS_OK];
    report->stack = lock->stack;
    report->glibc = lock->target.glibc;
    report->notes = lock->notes;
    return true;
}

static bool run(CommandContext *cli, Err *err) {
    Input input;
    Report report = {0};
    if (!cli_read_input(cli, &input, err))
        return false;
    bool works = input.is_lock ? plan_lock(cli, &input, &report, err)
                               : plan_request(cli, &input, &report, err);
    if (!works && err->kind != ERR_UNFIT)
        return false;
    if (!works) {
        report.status = "refused";
        targets_name_limits(&input.request.target, err);
    }
    show(cli, &report);
    if (!works)
        list_add(cli->arena, &report.notes, str_format(cli->arena, "%s; %s", err->text, err->hint));
    put_json(cli, &report);
    return works;
}

const Command cmd_plan = {
    .name = "plan",
    .usage = "SPEC_OR_FILE...",
    .about = "Say whether a stack works on a machine, and fill in the rest; uses no network",
    .example = "tf --gpu \"RTX 3090\" --driver 470.82",
    .max_operands = SIZE_MAX,
    .options = {target_options, catalog_options},
    .run = run,
};
