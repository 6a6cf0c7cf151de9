#include "builder/cmd/commands.h"
#include "builder/cmd/publish.h"
#include "builder/cmd/signing.h"
#include "core/bundle/parity.h"
#include "core/cli/open_bundle.h"

static const Option own_options[] = {
    {"output", "FILE", N_("The bundle to write (default: the same file)"), .letter = 'o'},
    {0},
};

static bool add_signature(CommandContext *cli, Head *head, const SecretKey *key, Err *err) {
    for (size_t i = 0; i < head->signature_count; i++) {
        if (key_equal(&head->signatures[i].signer, &key->public)) {
            console_note(cli->console, "this key has signed the bundle already");
            return true;
        }
    }
    if (head->signature_count == SIGNATURES_MAX) {
        err_set(err, ERR_INPUT, "%s has the limit of %d signatures already", cli->operands.items[0],
                SIGNATURES_MAX);
        return err_hint(err, "sign a copy that has fewer signatures");
    }
    head->signatures[head->signature_count++] = signature_make(key, head->manifest);
    return true;
}

static bool write_again(Bundle *bundle, RandomWriter out, Err *err) {
    AUTO(buf_free) Buf bytes = {0};
    head_write(&bytes, &bundle->head);
    uint64_t head_size = bytes.len;
    if (!out.write_at(out.self, 0, buf_str(&bytes), err))
        return false;
    for (size_t i = 0; i < bundle->manifest.frames.len; i++) {
        const Frame *frame = &bundle->manifest.frames.items[i];
        bytes.len = 0;
        if (!bundle_load_frame(bundle, i, buf_extend(&bytes, frame->size), err) ||
            !out.write_at(out.self, head_size + frame->offset, buf_str(&bytes), err))
            return false;
    }
    return true;
}

static bool run(CommandContext *cli, Err *err) {
    AUTO(secret_key_wipe) SecretKey key = {0};
    AUTO(output_discard) Output output = {0};
    Bundle bundle;
    Parity parity = {0};
    const char *first = NULL;
    if (!cli_open_bundle(cli, TRUST_OPTIONAL, &bundle, err))
        return false;
    const char *old_parity = sidecar_path(cli->arena, bundle.stem, PARITY_ENDING);
    if (!cli_has(cli, "parity") && os_stat(old_parity).kind == OS_FILE &&
        !parity_open(cli->arena, old_parity, &parity, err))
        return err_hint(err, "make the parity again with --parity");
    Publishing publishing = {.volume_bytes = bundle.volume_bytes,
                             .parity_percent = parity.percent,
                             .source = bundle.volume_bytes ? volume_path(cli->arena, bundle.stem, 0)
                                                           : bundle.stem};
    if (!bundle.signer.trusted)
        console_warn(cli->console, "you are signing a bundle whose builder was not checked; give "
                                   "the builder's key with --pubkey to check it first");
    if (!cli_publishing(cli, &publishing, err) || !cli_signing_key(cli, &key, err) ||
        !add_signature(cli, &bundle.head, &key, err) ||
        !cli_begin_output(cli, cli_has(cli, "output") ? cli_value(cli, "output") : bundle.stem,
                          publishing, bundle.manifest.name, bundle.manifest.packages_blake2b,
                          &output, err))
        return false;
    cli_track(cli, &bundle, N_("Checking and writing"));
    if (!write_again(&bundle, output_writer(&output), err))
        return false;
    progress_finish(bundle.progress);
    if (!cli_publish(cli, &output, publishing.parity_percent, &first, err))
        return false;
    json_put(cli->result, "signatures", json_size(bundle.head.signature_count));
    console_row(cli->console, WIDE_ROW_MARGIN, N_("Signatures:"), "%zu, in %s",
                bundle.head.signature_count, first);
    cli_report_key(cli, &key.public);
    return true;
}

const Command cmd_sign = {
    .name = "sign",
    .usage = "BUNDLE",
    .about = N_("Check a bundle and add your signature to it"),
    .example = "tf2.tar.zst --key security.key --pubkey builder.pub",
    .min_operands = 1,
    .max_operands = 1,
    .options = {own_options, signing_options, publish_options, trust_options},
    .run = run,
};
