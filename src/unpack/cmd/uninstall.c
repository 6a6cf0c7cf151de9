#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/install/prefix_list.h"
#include "unpack/install/registration.h"

static bool run(CommandContext *cli, Err *err) {
    AUTO(os_tree_unlock) OsTreeLock tree_lock = {0};
    const char *prefix = cli_prefix(cli, cli->operands.items[0]);
    Receipt receipt;
    UserFiles kept;
    if (!cli_take_prefix(cli, prefix, &tree_lock, &receipt, err) ||
        !prefix_uninstall(cli->arena, prefix, &receipt, &kept, err))
        return false;
    prefix_list_remove(prefix);
    TextList unregistered = unregister(cli->arena, prefix, cli->console);
    json_put(cli->result, "unregistered", json_text_list(&unregistered));
    json_put_text(cli->result, "name", receipt.manifest.name);
    json_put_text(cli->result, "prefix", prefix);
    cli_report_user_files(cli, prefix, &kept);
    console_result(cli->console, "Uninstalled %s from %s", receipt.manifest.name, prefix);
    if (kept.added.len > 0)
        console_result(cli->console, "Kept, since you added them: %s",
                       msg_join_some(cli->arena, kept.added, PATHS_SHOWN, ", "));
    if (kept.changed.len > 0)
        console_result(cli->console, "Kept, since they were changed: %s",
                       msg_join_some(cli->arena, kept.changed, PATHS_SHOWN, ", "));
    return true;
}

const Command cmd_uninstall = {
    .name = "uninstall",
    .usage = "PREFIX",
    .about = N_("Remove what was installed in a prefix, and leave your own files"),
    .example = "~/tf2",
    .min_operands = 1,
    .max_operands = 1,
    .step = N_("Removing"),
    .run = run,
};
