#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/install/prefix_list.h"

static bool run(Call *call, Err *err) {
    AUTO(os_turn_end) OsTurn turn = {0};
    const char *prefix = call_prefix(call, call->operands.items[0]);
    Receipt receipt;
    UserFiles kept;
    if (!call_take_prefix(call, prefix, &turn, &receipt, err) ||
        !prefix_uninstall(call->arena, prefix, &receipt, &kept, err))
        return false;
    register_remove(prefix);
    json_put_text(call->result, "name", receipt.manifest.name);
    json_put_text(call->result, "prefix", prefix);
    call_report_user_files(call, prefix, &kept);
    console_result(call->console, "Uninstalled %s from %s", receipt.manifest.name, prefix);
    if (kept.added.len > 0)
        console_result(call->console, "Left, since you added them: %s",
                       list_join_some(call->arena, kept.added, PATHS_SHOWN, ", "));
    if (kept.changed.len > 0)
        console_result(call->console, "Left, since they were changed: %s",
                       list_join_some(call->arena, kept.changed, PATHS_SHOWN, ", "));
    return true;
}

const Command cmd_uninstall = {
    .name = "uninstall",
    .usage = "PREFIX",
    .about = "Remove what was installed in a prefix, and leave your own files",
    .example = "~/tf2",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
