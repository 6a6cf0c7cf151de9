#include "core/cli/catalog_option.h"
#include "core/cli/open_bundle.h"
#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/cmd/verify_file.h"
#include "unpack/install/audit.h"

#include <inttypes.h>

static bool verify_bundle(Call *call, Err *err) {
    Bundle bundle;
    if (!call_open_bundle(call, TRUST_REQUIRED, &bundle, err) ||
        !call_check_bundle(call, &bundle, err))
        return false;
    console_result(call->console, "%s is intact, and signed by the trusted key %s", bundle.path,
                   key_id(&bundle.signer.key).text);
    return true;
}

static void report(Call *call, const char *finding, const TextList *paths) {
    json_put(call->result, finding, json_text_list(paths));
    for (size_t i = 0; i < paths->len; i++)
        console_result(call->console, "%s: %s", finding, paths->items[i]);
}

static bool verify_prefix(Call *call, Err *err) {
    const char *prefix = os_absolute_path(call->arena, call->operands.items[0]);
    Receipt receipt;
    Trust trust;
    Signer signer;
    Audit audit;
    if (!call_trust(call, TRUST_OPTIONAL, &trust, err) ||
        !receipt_load(call->arena, prefix, &receipt, err))
        return false;
    if (!trust_check(&trust, &receipt.head, &signer, err))
        return err_wrap(err, "%s", prefix);
    call_report_signed(call, &receipt.manifest, &signer);
    if (!text_equal(os_path_within(prefix, receipt.installed_at), ""))
        console_warn(call->console, "it was installed as '%s', and its scripts still point there",
                     receipt.installed_at);
    if (!audit_prefix(call->arena, prefix, &receipt, AUDIT_ALL, &audit, err))
        return false;
    json_put(call->result, "checked", json_size(audit.checked));
    json_put(call->result, "bytecode_rewritten", json_size(audit.bytecode));
    report(call, "changed", &audit.changed);
    report(call, "missing", &audit.missing);
    if (audit.changed.len + audit.missing.len > 0) {
        err_set(err, ERR_INTEGRITY,
                "%s is not as installed: %zu changed and %zu missing, of %" PRIu64 " files", prefix,
                audit.changed.len, audit.missing.len, audit.checked);
        return err_hint(err,
                        "unless you changed them yourself, `repair PREFIX BUNDLE` restores them");
    }
    console_result(call->console,
                   "%s is intact: %" PRIu64 " files match the receipt, signed by key %s%s", prefix,
                   audit.checked, key_id(&signer.key).text,
                   signer.trusted ? "" : " (not checked: no --pubkey)");
    return true;
}

static bool run(Call *call, Err *err) {
    bool is_prefix = os_stat(call_prefix(call, call->operands.items[0])).kind == OS_DIRECTORY;
    bool intact = is_prefix                     ? verify_prefix(call, err)
                  : call_names_loose_file(call) ? call_verify_file(call, err)
                                                : verify_bundle(call, err);
    json_put(call->result, "ok", json_boolean(intact));
    return intact;
}

const Command cmd_verify = {
    .name = "verify",
    .usage = "BUNDLE | PREFIX | FILE",
    .about = "Check a bundle or an installed prefix, or whether a file is NVIDIA's original",
    .example = "~/tf2",
    .min_operands = 1,
    .max_operands = 1,
    .options = {trust_options, catalog_options},
    .run = run,
};
