#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/install/prefix_list.h"

#include <inttypes.h>

static void show(Call *call, const char *prefix, json_t *rows) {
    Arena *arena = call->arena;
    Receipt receipt, previous;
    Err unreadable;
    if (!receipt_load(arena, call_prefix(call, prefix), &receipt, &unreadable)) {
        if (receipt_exists(prefix)) /* otherwise it was deleted, or its disk is away */
            console_warn(call->console, "%s", unreadable.text);
        return;
    }
    const Manifest *manifest = &receipt.manifest;
    const char *stack = stack_summary(arena, &manifest->stack);
    bool can_roll_back =
        receipt_load(arena, os_previous_tree(arena, prefix), &previous, &unreadable);
    json_push(rows,
              json_pack("{so so so so sb}", "prefix", json_text(prefix), "name",
                        json_text(manifest->name), "serial", json_size(manifest->serial), "stack",
                        stack_to_json(&manifest->stack), "can_roll_back", can_roll_back));
    console_result(call->console, "%s: %s (serial %" PRIu64 ")%s%s", prefix, manifest->name,
                   manifest->serial, stack[0] ? ", " : "", stack);
    if (can_roll_back)
        console_result(call->console, "  before that: %s (serial %" PRIu64 ")",
                       previous.manifest.name, previous.manifest.serial);
}

static bool run(Call *call, Err *err) {
    TextList prefixes = register_list(call->arena);
    json_t *rows = json_array();
    (void)err;
    json_put(call->result, "prefixes", rows);
    for (size_t i = 0; i < prefixes.len; i++)
        show(call, prefixes.items[i], rows);
    if (json_array_size(rows) == 0)
        console_status(call->console, "This user has installed no prefix here");
    return true;
}

const Command cmd_list = {
    .name = "list",
    .usage = "",
    .about = "List the prefixes that you have installed",
    .example = "--json",
    .run = run,
};
