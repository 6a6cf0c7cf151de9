#include "builder/cmd/commands.h"
#include "builder/cmd/publish.h"
#include "builder/cmd/signing.h"
#include "core/bundle/parity.h"
#include "core/cli/open_bundle.h"

static const Option options[] = {
    {"output", "FILE", "The bundle to write (default: the same one)", .letter = 'o'},
    {0},
};

static bool add_signature(Call *call, Head *head, const SecretKey *key, Err *err) {
    for (size_t i = 0; i < head->signature_count; i++) {
        if (key_equal(&head->signatures[i].signer, &key->public)) {
            console_note(call->console, "this key has signed it already");
            return true;
        }
    }
    if (head->signature_count == SIGNATURES_MAX) {
        err_set(err, ERR_INPUT, "%s has the limit of %d signatures already",
                call->operands.items[0], SIGNATURES_MAX);
        return err_hint(err, "sign a copy that has fewer");
    }
    head->signatures[head->signature_count++] = signature_make(key, head->manifest);
    return true;
}

static bool write_again(Bundle *bundle, Canvas out, Err *err) {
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

static bool run(Call *call, Err *err) {
    AUTO(secret_key_wipe) SecretKey key = {0};
    AUTO(output_discard) Output output = {0};
    Bundle bundle;
    Parity parity = {0};
    const char *first = NULL;
    if (!call_open_bundle(call, TRUST_OPTIONAL, &bundle, err))
        return false;
    const char *old_parity = sidecar_path(call->arena, bundle.stem, PARITY_ENDING);
    if (!call_has(call, "parity") && os_stat(old_parity).kind == OS_FILE &&
        !parity_open(call->arena, old_parity, &parity, err))
        return err_hint(err, "have it made anew with --parity");
    Publishing publishing = {bundle.volume_bytes, parity.percent,
                             bundle.volume_bytes ? volume_path(call->arena, bundle.stem, 0)
                                                 : bundle.stem};
    if (!bundle.signer.trusted)
        console_warn(call->console, "nothing has shown whose bundle this is; --pubkey checks its "
                                    "builder before you vouch for it");
    if (!call_publishing(call, &publishing, err) || !call_signing_key(call, &key, err) ||
        !add_signature(call, &bundle.head, &key, err) ||
        !call_begin_output(
            call, call_has(call, "output") ? call_value(call, "output") : bundle.stem, publishing,
            bundle.manifest.name, bundle.manifest.packages_blake2b, &output, err))
        return false;
    call_track(call, &bundle, "Checking and writing");
    if (!write_again(&bundle, output_canvas(&output), err))
        return false;
    progress_finish(bundle.progress);
    if (!call_publish(call, &output, publishing.parity_percent, &first, err))
        return false;
    json_put(call->result, "signatures", json_size(bundle.head.signature_count));
    console_result(call->console, "Signatures:  %zu, in %s", bundle.head.signature_count, first);
    call_report_key(call, &key.public);
    return true;
}

const Command cmd_sign = {
    .name = "sign",
    .usage = "BUNDLE",
    .about = "Check a bundle and add your signature to it",
    .example = "tf2.tar.zst --key security.key --pubkey builder.pub",
    .min_operands = 1,
    .max_operands = 1,
    .options = {options, signing_options, publish_options, trust_options},
    .run = run,
};
