#include "unpack/cmd/verify_file.h"

#include "core/base/path.h"
#include "core/bundle/head.h"
#include "core/bundle/volumes.h"
#include "core/cli/catalog_option.h"
#include "core/filetype/known_hash.h"
#include "core/hash/portable_sha256.h"
#include "core/os/progress.h"

bool call_names_loose_file(const Call *call) {
    const char *path = call->operands.items[0];
    Source content;
    Err unreadable;
    return !call_has(call, "pubkey") && !call_has(call, "require-signers") &&
           !volumes_stem(call->arena, path) && !str_has(str_from(path_name(path)), ".zst") &&
           os_open_source(call->arena, path, &content, &unreadable) && !head_may_start(content);
}

static bool fail_unknown(Call *call, const char *path, Source content, Digest sha256, Err *err) {
    Flaw flaw = flaw_find(call->arena, content, 0, true);
    if (flaw.kind)
        return flaw_fail(flaw, path, err);
    err_set(
        err, ERR_INTEGRITY,
        "%s is not a gapcrate bundle, or its first bytes are damaged; nor is it one of NVIDIA's "
        "files that the catalog knows. Its SHA-256 is %s",
        path, digest_hex(sha256).text);
    return err_hint(err, "it may be a release that the catalog lacks: compare a checksum with the "
                         "one on NVIDIA's download page, or give a newer catalog with --catalog");
}

bool call_verify_file(Call *call, Err *err) {
    Arena *arena = call->arena;
    const char *path = call->operands.items[0];
    const json_t *newer = NULL;
    const Original *original = NULL;
    Originals originals;
    Progress progress;
    Meter meter = {.progress = &progress};
    Digest sha256;
    if (!call_newer_catalog(call, &newer, err) || !originals_load(arena, newer, &originals, err) ||
        !os_open_source(arena, path, &meter.source, err))
        return false;
    progress_start(&progress, call->console, "Hashing", meter.source.size);
    if (!portable_sha256_of(meter_source(&meter), &sha256, err))
        return false;
    progress_finish(&progress);
    json_put(call->result, "sha256", json_digest(sha256));
    json_put(call->result, "original", json_null());
    if (!vet_file(&originals, path_name(path), meter.source, sha256, &original, err))
        return false;
    if (!original)
        return fail_unknown(call, path, meter.source, sha256, err);
    json_put(call->result, "original",
             json_pack("{ss ss ss so so}", "file", original->file, "role",
                       role_names[original->role], "version", original->version, "cuda",
                       json_text(original->cuda), "platform", json_text(original->platform)));
    console_result(call->console, "%s is NVIDIA's original %s: %s", path, original->file,
                   original_label(arena, original));
    return true;
}
