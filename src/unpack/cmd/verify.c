#include "core/cli/catalog_option.h"
#include "core/cli/open_bundle.h"
#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/cmd/verify_file.h"
#include "unpack/install/audit.h"

static bool verify_bundle(CommandContext *cli, Err *err) {
    Bundle bundle;
    if (!cli_open_bundle(cli, TRUST_REQUIRED, &bundle, err) || !cli_check_bundle(cli, &bundle, err))
        return false;
    console_result(cli->console, "%s is intact, and signed by the trusted key %s", bundle.path,
                   key_id(&bundle.signer.key).text);
    return true;
}

static void report(CommandContext *cli, const char *finding, const TextList *paths) {
    json_put(cli->result, finding, json_text_list(paths));
    for (size_t i = 0; i < paths->len; i++)
        console_result(cli->console, "%s: %s", msg_translate(cli->arena, finding), paths->items[i]);
}

static bool verify_prefix(CommandContext *cli, Err *err) {
    const char *prefix = os_absolute_path(cli->arena, cli->operands.items[0]);
    Receipt receipt;
    Trust trust;
    Signer signer;
    Audit audit;
    if (!cli_trust(cli, TRUST_OPTIONAL, &trust, err) ||
        !receipt_load(cli->arena, prefix, &receipt, err))
        return false;
    if (!trust_check(&trust, &receipt.head, &signer, err))
        return err_wrap(err, "%s", prefix);
    cli_report_signed(cli, &receipt.manifest, &signer);
    if (!text_equal(os_path_within(prefix, receipt.installed_at), ""))
        console_warn(cli->console, "it was installed as '%s', and its scripts still point there",
                     receipt.installed_at);
    receipt.console = cli->console;
    if (!audit_prefix(cli->arena, prefix, &receipt, AUDIT_ALL, &audit, err))
        return false;
    json_put(cli->result, "checked", json_size(audit.checked));
    json_put(cli->result, "bytecode_rewritten", json_size(audit.bytecode));
    report(cli, N_("changed"), &audit.changed);
    report(cli, N_("missing"), &audit.missing);
    if (audit.changed.len + audit.missing.len > 0) {
        err_set(err, ERR_INTEGRITY,
                "%s is not as installed: %zu changed and %zu missing, of %ju files", prefix,
                audit.changed.len, audit.missing.len, audit.checked);
        return err_hint(err,
                        "unless you changed them yourself, `repair PREFIX BUNDLE` restores them");
    }
    console_result(
        cli->console,
        "%s is intact: %ju files are unchanged since they were installed, signed by key %s%s",
        prefix, audit.checked, key_id(&signer.key).text,
        signer.trusted ? "" : N_(". Whose key that is was not checked: no --pubkey was given"));
    return true;
}

static bool run(CommandContext *cli, Err *err) {
    bool is_prefix = os_stat(cli_prefix(cli, cli->operands.items[0])).kind == OS_DIRECTORY;
    bool intact = is_prefix                   ? verify_prefix(cli, err)
                  : cli_names_other_file(cli) ? cli_verify_file(cli, err)
                                              : verify_bundle(cli, err);
    json_put(cli->result, "ok", json_boolean(intact));
    return intact;
}

const Command cmd_verify = {
    .name = "verify",
    .usage = "BUNDLE | PREFIX | FILE",
    .about = N_("Check a bundle or an installed prefix, or whether a file is NVIDIA's original"),
    .example = "~/tf2",
    .min_operands = 1,
    .max_operands = 1,
    .options = {trust_options, catalog_options},
    .step = N_("Checking"),
    .run = run,
};
