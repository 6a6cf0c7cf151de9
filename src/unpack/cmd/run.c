#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/install/launch.h"

static bool run(Call *call, Err *err) {
    const char *prefix = call_prefix(call, call->operands.items[0]);
    TextList command = {call->operands.items + 1, call->operands.len - 1, 0};
    Receipt receipt;
    return receipt_load(call->arena, prefix, &receipt, err) &&
           launch_in_prefix(prefix, &receipt.manifest, &command, err);
}

const Command cmd_run = {
    .name = "run",
    .usage = "PREFIX -- COMMAND...",
    .about = "Run a command with an installed environment activated",
    .example = "~/tf2 -- python train.py",
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .runs_command = true,
    .run = run,
};
