#include "unpack/repair/repair.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/cli/open_bundle.h"
#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/install/audit.h"
#include "unpack/install/restore.h"

static const Option own_options[] = {
    {"from", "BUNDLE",
     N_("Another copy of the bundle, or the bundle of a prefix; the word --from may be left out"),
     .repeats = true},
    {"parity", "FILE", N_("The bundle's parity file (default: NAME.parity beside the bundle)")},
    {0},
};

static bool repair_bundle(CommandContext *cli, const TextList *copies, Err *err) {
    Trust trust;
    Repaired repaired;
    RepairOptions options = {.path = cli->operands.items[0],
                             .copies = *copies,
                             .parity = cli_value(cli, "parity"),
                             .trust = &trust,
                             .console = cli->console};
    if (!cli_trust(cli, TRUST_OPTIONAL, &trust, err) ||
        !bundle_repair(cli->arena, &options, &repaired, err))
        return false;
    cli_report_signed(cli, &repaired.bundle.manifest, &repaired.bundle.signer);
    json_put(cli->result, "repaired", json_text_list(&repaired.files));
    if (repaired.files.len == 0)
        console_result(cli->console, "%s is intact, and was not changed", options.path);
    else
        console_result(cli->console,
                       "Repaired %s: %s were written again, and every byte is now as it was signed",
                       msg_join_some(cli->arena, repaired.files, PATHS_SHOWN, ", "),
                       size_label(repaired.bytes).text);
    return true;
}

static bool find_damage(CommandContext *cli, const char *prefix, const Receipt *receipt,
                        TextList *out, Err *err) {
    Audit audit;
    if (!audit_prefix(cli->arena, prefix, receipt, AUDIT_ALL, &audit, err))
        return false;
    *out = audit.changed;
    list_add_all(cli->arena, out, &audit.missing);
    return true;
}

/* The receipt's hashes vouch for each file, so the bundles need no trust of their own. */
static bool restore(CommandContext *cli, const char *prefix, const Receipt *receipt,
                    const TextList *paths, const TextList *damaged, Restored *out, Err *err) {
    Bundle *bundles = ARENA_NEW(cli->arena, Bundle, paths->len);
    for (size_t i = 0; i < paths->len; i++)
        if (!cli_open_bundle_at(cli, paths->items[i], TRUST_OPTIONAL, &bundles[i], err))
            return false;
    bool is_done =
        prefix_restore(cli->arena, prefix, receipt, bundles, paths->len, damaged, out, err);
    /* After a failure too, the user must learn where the files are. */
    if (out->set_aside.folder &&
        os_lstat(path_join(cli->arena, prefix, out->set_aside.folder)).kind == OS_DIRECTORY)
        cli_report_set_aside(cli, prefix, &out->set_aside);
    return is_done;
}

static bool repair_prefix(CommandContext *cli, const char *prefix, const TextList *bundles,
                          Err *err) {
    AUTO(os_tree_unlock) OsTreeLock tree_lock = {0};
    Receipt receipt;
    TextList damaged;
    Restored restored = {0};
    if (!cli_take_prefix(cli, prefix, &tree_lock, &receipt, err) ||
        !find_damage(cli, prefix, &receipt, &damaged, err))
        return false;
    json_put(cli->result, "set_aside", json_array());
    if (bundles->len > 0 && damaged.len > 0 &&
        !(restore(cli, prefix, &receipt, bundles, &damaged, &restored, err) &&
          find_damage(cli, prefix, &receipt, &damaged, err)))
        return false;
    json_put(cli->result, "repaired", json_text_list(&restored.paths));
    json_put(cli->result, "unrepaired", json_text_list(&damaged));
    for (size_t i = 0; i < restored.paths.len; i++)
        console_result(cli->console, "restored: %s", restored.paths.items[i]);
    if (damaged.len == 0) {
        console_result(cli->console, "%s is intact", prefix);
        return true;
    }
    err_set(err, bundles->len ? ERR_INTEGRITY : ERR_INPUT,
            bundles->len ? N_("these bundles cannot restore these files in %s: %s")
                         : N_("a bundle is needed to restore these files in %s: %s"),
            prefix, msg_join_some(cli->arena, damaged, PATHS_SHOWN, ", "));
    return err_hint(
        err, "name the bundle of %s after the prefix, and for an update also those before it",
        receipt.manifest.name);
}

static bool run(CommandContext *cli, Err *err) {
    const char *prefix = cli_prefix(cli, cli->operands.items[0]);
    TextList others = cli_values(cli, "from");
    list_add_all(cli->arena, &others, &(TextList){cli->operands.items + 1, cli->operands.len - 1});
    return os_stat(prefix).kind == OS_DIRECTORY ? repair_prefix(cli, prefix, &others, err)
                                                : repair_bundle(cli, &others, err);
}

const Command cmd_repair = {
    .name = "repair",
    .usage = "BUNDLE [COPY...] | PREFIX BUNDLE...",
    .about = N_("Repair a bundle from its parity or other copies, or a prefix from its bundle"),
    .example = "tf2.tar.zst",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {own_options, trust_options},
    .step = N_("Repairing"),
    .run = run,
};
