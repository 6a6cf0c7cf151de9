#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/install/prefix_list.h"

static void show(CommandContext *cli, const char *prefix, bool is_own, json_t *rows) {
    Arena *arena = cli->arena;
    Receipt receipt, previous;
    Err unreadable;
    if (is_own)
        cli_prefix(cli, prefix); /* finishes a swap that was cut off */
    if (!receipt_load(arena, prefix, &receipt, &unreadable)) {
        if (receipt_exists(prefix)) /* otherwise it was deleted, or its disk is away */
            console_warn(cli->console, "%s", unreadable.text);
        return;
    }
    const Manifest *manifest = &receipt.manifest;
    const char *stack = stack_summary(arena, &manifest->stack);
    bool can_roll_back =
        receipt_load(arena, os_previous_tree(arena, prefix), &previous, &unreadable);
    json_push(rows, json_pack("{so so so so sb sb}", "prefix", json_text(prefix), "name",
                              json_text(manifest->name), "serial", json_size(manifest->serial),
                              "stack", stack_to_json(&manifest->stack), "can_roll_back",
                              can_roll_back, "shared", receipt.options.is_shared));
    console_result(cli->console, "%s: %s (serial %ju)%s%s", prefix, manifest->name,
                   manifest->serial, stack[0] ? ", " : "", stack);
    if (can_roll_back)
        console_result(cli->console, "  before that: %s (serial %ju)", previous.manifest.name,
                       previous.manifest.serial);
}

static bool run(CommandContext *cli, Err *err) {
    TextList prefixes = prefix_list_read(cli->arena);
    json_t *rows = json_array();
    (void)err;
    json_put(cli->result, "prefixes", rows);
    for (size_t i = 0; i < prefixes.len; i++)
        show(cli, prefixes.items[i], prefix_list_is_own(prefixes.items[i]), rows);
    if (json_array_size(rows) == 0)
        console_status(
            cli->console,
            "You have no prefix on this machine. A prefix that was moved or deleted is not listed");
    return true;
}

const Command cmd_list = {
    .name = "list",
    .usage = "",
    .about = N_("List the prefixes that you have installed, and the shared ones"),
    .example = "--json",
    .run = run,
};
