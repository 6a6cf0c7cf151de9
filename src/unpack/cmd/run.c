#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/install/launch.h"

static bool run(CommandContext *cli, Err *err) {
    const char *prefix = cli_prefix(cli, cli->operands.items[0]);
    TextList command = {cli->operands.items + 1, cli->operands.len - 1, 0};
    Receipt receipt;
    return receipt_load(cli->arena, prefix, &receipt, err) &&
           receipt_check_place(prefix, &receipt, err) &&
           launch_in_prefix(prefix, &receipt.manifest, &command, err);
}

const Command cmd_run = {
    .name = "run",
    .usage = "PREFIX -- COMMAND...",
    .about = N_("Run a command with an installed environment activated"),
    .example = "~/tf2 -- python train.py",
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .runs_command = true,
    .run = run,
};
