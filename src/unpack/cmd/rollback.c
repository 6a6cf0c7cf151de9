#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"

#include <inttypes.h>

static bool run(Call *call, Err *err) {
    AUTO(os_turn_end) OsTurn turn = {0};
    const char *prefix = call_prefix(call, call->operands.items[0]);
    Receipt receipt, restored;
    UserFiles files;
    if (!call_take_prefix(call, prefix, &turn, &receipt, err) ||
        !prefix_roll_back(call->arena, prefix, &receipt, call->console, &restored, &files, err))
        return false;
    json_put_text(call->result, "name", restored.manifest.name);
    json_put(call->result, "serial", json_size(restored.manifest.serial));
    json_put_text(call->result, "prefix", prefix);
    console_result(call->console, "%s has %s (serial %" PRIu64 ") again", prefix,
                   restored.manifest.name, restored.manifest.serial);
    call_report_replaced(call, prefix, &files);
    return true;
}

const Command cmd_rollback = {
    .name = "rollback",
    .usage = "PREFIX",
    .about = "Go back to what a prefix held before it was last replaced",
    .example = "~/tf2",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
