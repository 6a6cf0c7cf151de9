#include "core/cli/open_bundle.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/bundle/member_reader.h"

const Option trust_options[] = {
    {"pubkey", "KEY", N_("The builder's public key: a file or its text (default: the trust store)"),
     .repeats = true},
    {"require-signers", "N", N_("Accept a bundle only if N different trusted keys have signed it")},
    {0},
};

bool cli_trust(CommandContext *cli, TrustPolicy policy, Trust *out, Err *err) {
    TextList named = cli_values(cli, "pubkey");
    return trust_load(cli->arena, &named, policy, cli->console, out, err) &&
           cli_number(cli, "require-signers", 1, SIGNATURES_MAX, &out->required_signers, err);
}

static bool open_with(CommandContext *cli, const char *path, const Trust *trust, Bundle *out,
                      Err *err) {
    cli->volumes = NULL;
    if (!bundle_open(cli->arena, path, trust, out, err))
        return false;
    cli->volumes = out->volume_bytes ? out->stem : NULL;
    cli_report_signed(cli, &out->manifest, &out->signer);
    return true;
}

bool cli_open_bundle_at(CommandContext *cli, const char *path, TrustPolicy policy, Bundle *out,
                        Err *err) {
    Trust trust;
    return cli_trust(cli, policy, &trust, err) && open_with(cli, path, &trust, out, err);
}

bool cli_open_own_bundle(CommandContext *cli, const PublicKey *own, Bundle *out, Err *err) {
    Trust trust;
    if (!cli_trust(cli, TRUST_REQUIRED, &trust, err))
        return false;
    if (!trust.named_by_user)
        VEC_PUSH(cli->arena, &trust.keys, *own);
    return open_with(cli, cli->operands.items[0], &trust, out, err);
}

bool cli_open_bundle(CommandContext *cli, TrustPolicy policy, Bundle *out, Err *err) {
    return cli_open_bundle_at(cli, cli->operands.items[0], policy, out, err);
}

void cli_track(CommandContext *cli, Bundle *bundle, const char *verb) {
    bundle->progress = ARENA_NEW(cli->arena, Progress, 1);
    progress_start(bundle->progress, cli->console, verb, manifest_stored_size(&bundle->manifest));
}

bool cli_check_bundle(CommandContext *cli, Bundle *bundle, Err *err) {
    cli_track(cli, bundle, N_("Checking"));
    if (!bundle_check_rest(bundle, err))
        return false;
    progress_finish(bundle->progress);
    return true;
}

void cli_report_signed(CommandContext *cli, const Manifest *manifest, const Signer *signer) {
    json_t *object = json_object();
    json_put_text(object, "key_id", key_id(&signer->key).text);
    json_put_text(object, "fingerprint", key_fingerprint(&signer->key).text);
    json_put(object, "trusted", json_boolean(signer->trusted));
    json_put_text(cli->result, "name", manifest->name);
    json_put(cli->result, "signer", object);
    json_put(cli->result, "trusted_signers", json_size(signer->trusted_count));
}

void cli_show_warnings(CommandContext *cli, const Manifest *manifest) {
    json_put(cli->result, "warnings", json_text_list(&manifest->warnings));
    for (size_t i = 0; i < manifest->warnings.len; i++)
        console_warn(cli->console, "from the build: %s", manifest->warnings.items[i]);
}

void cli_show_summary(CommandContext *cli, const Bundle *bundle) {
    const Manifest *manifest = &bundle->manifest;
    const Needs *needs = &manifest->needs;
    const char *stack = stack_summary(cli->arena, &manifest->stack);
    Console *console = cli->console;
    console_row(console, ROW_MARGIN, N_("Name:"), "%s (serial %ju)", manifest->name,
                manifest->serial);
    if (manifest->base.name)
        console_row(console, ROW_MARGIN, N_("Updates:"),
                    "%s (serial %ju), and installs only over that", manifest->base.name,
                    manifest->base.serial);
    if (stack[0])
        console_row(console, ROW_MARGIN, N_("Stack:"), "%s", stack);
    console_row(console, ROW_MARGIN, N_("Needs:"), "%s%s%s", manifest->target.platform,
                needs->glibc ? ", glibc " : "", needs->glibc ? needs->glibc : "");
    if (needs->cpu_features.len > 0)
        console_row(console, ROW_MARGIN, "", "a CPU with %s",
                    msg_join(cli->arena, &needs->cpu_features, ", "));
    if (needs->python)
        console_row(console, ROW_MARGIN, "", "its own Python %s, named with --python",
                    needs->python);
    for (size_t i = 0; i < needs->libraries.len; i++)
        console_row(console, ROW_MARGIN, "", "%s, for %s", needs->libraries.items[i].name,
                    needs->libraries.items[i].package);
    for (size_t i = 0; i < manifest->scripts.len; i++)
        console_row(console, ROW_MARGIN, i == 0 ? N_("Scripts:") : "", "%s",
                    manifest->scripts.items[i].path);
    console_row(console, ROW_MARGIN, N_("Size:"), "%s; installed, %s in %ju files",
                size_label(bundle->file.size).text, size_label(needs->disk_bytes).text,
                needs->files);
    if (manifest->is_compact)
        console_row(console, ROW_MARGIN, "",
                    "compact: it holds the installed files, and not the original packages");
    console_row(console, ROW_MARGIN, N_("Made by:"), "%s", manifest->created_by);
    console_row(console, ROW_MARGIN, N_("Signed by:"),
                bundle->signer.trusted
                    ? N_("key %s, trusted\nfingerprint %s")
                    : N_("key %s, NOT TRUSTED (check it with --pubkey)\nfingerprint %s"),
                key_id(&bundle->signer.key).text, key_fingerprint(&bundle->signer.key).text);
    for (size_t i = 0; i < bundle->head.signature_count; i++) {
        const PublicKey *key = &bundle->head.signatures[i].signer;
        if (!key_equal(key, &bundle->signer.key))
            console_row(console, ROW_MARGIN, N_("Also by:"), "key %s\nfingerprint %s",
                        key_id(key).text, key_fingerprint(key).text);
    }
    for (size_t i = 0; i < manifest->notes.len; i++)
        console_row(console, ROW_MARGIN, N_("Note:"), "%s", manifest->notes.items[i]);
}

bool check_has_packages(const Bundle *bundle, const char *purpose, Err *err) {
    if (!bundle->manifest.is_compact)
        return true;
    err_set(
        err, ERR_INPUT,
        "%s was built with --compact, so it does not hold the original packages, which %s needs",
        bundle->path, purpose);
    return err_hint(err,
                    "build it again without --compact; `extract --only lock.json` gives its lock");
}

bool read_bundled_lock(Arena *arena, Bundle *bundle, Lock *out, Err *err) {
    AUTO(member_reader_free) MemberReader member_reader = {.bundle = bundle};
    Source member;
    Str text;
    if (!member_reader_open(&member_reader, LOCK_NAME, &member, err))
        return false;
    if (member.size > LIMIT_DOCUMENT_BYTES)
        return err_set(err, ERR_INTEGRITY, "its lock is larger than the limit of 64 MiB");
    return source_load(arena, member, 0, member.size, &text, err) &&
           (lock_parse(arena, text, out, err) || err_wrap(err, "the lock in %s", bundle->path));
}
