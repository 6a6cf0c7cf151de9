#include "core/base/path.h"
#include "core/os/child.h"
#include "unpack/cmd/commands.h"
#include "unpack/install/receipt.h"
#include "unpack/install/registration.h"

static const Option own_options[] = {
    {"name", "NAME", N_("What to call the Jupyter kernel (default: the prefix's folder)")},
    {.name = "machine", .help = N_("Add the Jupyter kernel for all users, as an administrator")},
    {.name = "remove", .help = N_("Remove the registration, even if the prefix is gone")},
    {0},
};

/* It may have come with pip, so the prefix's Python is asked. */
static bool has_ipykernel(Arena *arena, const char *prefix, const Manifest *manifest) {
    OsCommand command = {
        .argv = LIST_OF(path_join(arena, prefix, manifest_python(manifest)), "-E", "-s", "-B", "-c",
                        "import sys; sys.path[:] = filter(None, sys.path); import ipykernel"),
        .inherits = true};
    OsOutcome outcome;
    Err no_python;
    return os_run(arena, &command, &outcome, &no_python) && outcome.succeeded;
}

static bool remove_entries(CommandContext *cli, const char *prefix) {
    TextList changed = unregister(cli->arena, prefix, cli->console);
    json_put(cli->result, "removed", json_text_list(&changed));
    console_result(cli->console,
                   changed.len > 0 ? N_("%s is no longer registered") : N_("%s was not registered"),
                   prefix);
    return true;
}

static bool run(CommandContext *cli, Err *err) {
    Arena *arena = cli->arena;
    const char *prefix = os_absolute_path(arena, cli->operands.items[0]), *kernel = NULL,
               *list = NULL;
    Receipt receipt;
    json_put_text(cli->result, "prefix", prefix);
    if (cli_has(cli, "remove"))
        return remove_entries(cli, prefix);
    if (!receipt_load(arena, prefix, &receipt, err) || !receipt_check_place(prefix, &receipt, err))
        return false;
    Registration registration = {.prefix = prefix,
                                 .manifest = &receipt.manifest,
                                 .name = cli_value(cli, "name"),
                                 .for_machine = cli_has(cli, "machine")};
    bool is_condas = os_stat(path_join(arena, prefix, "conda-meta/history")).kind == OS_FILE;
    bool has_kernel = has_ipykernel(arena, prefix, &receipt.manifest);
    if (!has_kernel && (!is_condas || registration.name || registration.for_machine)) {
        err_set(err, ERR_UNFIT, "%s cannot be a Jupyter kernel, since it has no ipykernel", prefix);
        return err_hint(err, "add ipykernel to the spec, and build and install again");
    }
    if ((has_kernel && !register_kernel(arena, &registration, &kernel, err)) ||
        (is_condas && !register_with_conda(arena, prefix, &list, err)))
        return false;
    json_put_text(cli->result, "kernel", kernel ? path_name(kernel) : NULL);
    json_put_text(cli->result, "conda_list", list);
    if (kernel)
        console_row(cli->console, ROW_MARGIN, N_("Jupyter:"), "the kernel %s, in %s",
                    path_name(kernel), kernel);
    else
        console_warn(cli->console, "the prefix is not a Jupyter kernel, since it has no ipykernel; "
                                   "add ipykernel to the spec");
    if (list)
        console_row(cli->console, ROW_MARGIN, N_("conda:"), "listed in %s", list);
    return true;
}

const Command cmd_register = {
    .name = "register",
    .usage = "PREFIX",
    .about = N_("Make a prefix appear in Jupyter, in conda's list and in editors"),
    .example = "~/tf2",
    .min_operands = 1,
    .max_operands = 1,
    .options = {own_options},
    .run = run,
};
