#include "unpack/cmd/verify_file.h"

#include "core/base/path.h"
#include "core/bundle/head.h"
#include "core/bundle/volumes.h"
#include "core/cli/catalog_option.h"
#include "core/filetype/known_hash.h"
#include "core/hash/portable_sha256.h"
#include "core/os/progress.h"

bool cli_names_other_file(const CommandContext *cli) {
    const char *path = cli->operands.items[0];
    Source content;
    Err unreadable;
    return !cli_has(cli, "pubkey") && !cli_has(cli, "require-signers") &&
           !volumes_stem(cli->arena, path) && !str_has(str_from(path_name(path)), ".zst") &&
           os_open_source(cli->arena, path, &content, &unreadable) && !head_may_start(content);
}

static bool fail_unknown(CommandContext *cli, const char *path, Source content, Digest sha256,
                         Err *err) {
    FileFault fault = file_diagnose(cli->arena, content, 0, true);
    if (fault.kind)
        return file_fault_fail(fault, path, err);
    err_set(
        err, ERR_INTEGRITY,
        "%s is not a gapcrate bundle, or its first bytes are damaged; nor is it one of NVIDIA's "
        "files that the catalog knows. Its SHA-256 is %s",
        path, digest_hex(sha256).text);
    return err_hint(err, "it may be a release that the catalog lacks: compare a checksum with the "
                         "one on NVIDIA's download page, or give a newer catalog with --catalog");
}

bool cli_verify_file(CommandContext *cli, Err *err) {
    Arena *arena = cli->arena;
    const char *path = cli->operands.items[0];
    const json_t *newer = NULL;
    const NvidiaFile *nvidia_file = NULL;
    NvidiaFiles nvidia_files;
    Progress progress;
    Meter meter = {.progress = &progress};
    Digest sha256;
    if (!cli_newer_catalog(cli, &newer, err) ||
        !nvidia_files_load(arena, newer, &nvidia_files, err) ||
        !os_open_source(arena, path, &meter.source, err))
        return false;
    progress_start(&progress, cli->console, N_("Hashing"), meter.source.size);
    if (!portable_sha256_of(meter_source(&meter), &sha256, err))
        return false;
    progress_finish(&progress);
    json_put(cli->result, "sha256", json_digest(sha256));
    json_put(cli->result, "original", json_null());
    if (!known_hash_check(&nvidia_files, path_name(path), meter.source, sha256, &nvidia_file, err))
        return false;
    if (!nvidia_file)
        return fail_unknown(cli, path, meter.source, sha256, err);
    json_put(cli->result, "original",
             json_pack("{ss ss ss so so}", "file", nvidia_file->file, "role",
                       role_names[nvidia_file->role], "version", nvidia_file->version, "cuda",
                       json_text(nvidia_file->cuda), "platform", json_text(nvidia_file->platform)));
    console_result(cli->console, "%s is NVIDIA's original %s: %s", path, nvidia_file->file,
                   nvidia_file_label(arena, nvidia_file));
    return true;
}
