#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"

static bool run(CommandContext *cli, Err *err) {
    AUTO(os_tree_unlock) OsTreeLock tree_lock = {0};
    const char *prefix = cli_prefix(cli, cli->operands.items[0]);
    Receipt receipt, restored;
    UserFiles files;
    if (!cli_take_prefix(cli, prefix, &tree_lock, &receipt, err) ||
        !prefix_roll_back(cli->arena, prefix, &receipt, cli->console, &restored, &files, err))
        return false;
    json_put_text(cli->result, "name", restored.manifest.name);
    json_put(cli->result, "serial", json_size(restored.manifest.serial));
    json_put_text(cli->result, "prefix", prefix);
    console_result(cli->console, "Rolled back %s to %s (serial %ju)", prefix,
                   restored.manifest.name, restored.manifest.serial);
    cli_report_replaced(cli, prefix, &files);
    return true;
}

const Command cmd_rollback = {
    .name = "rollback",
    .usage = "PREFIX",
    .about = N_("Go back to the environment that a prefix held before it was last replaced"),
    .example = "~/tf2",
    .min_operands = 1,
    .max_operands = 1,
    .step = N_("Rolling back"),
    .run = run,
};
