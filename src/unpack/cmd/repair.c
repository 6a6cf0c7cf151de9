#include "unpack/repair/repair.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/cli/open_bundle.h"
#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/install/audit.h"
#include "unpack/install/restore.h"

static const Option options[] = {
    {"from", "BUNDLE", "Another copy, or a prefix's bundle; it may be given without --from",
     .repeats = true},
    {"parity", "FILE", "The bundle's parity (default: NAME.parity beside it)"},
    {0},
};

static bool repair_bundle(Call *call, const TextList *copies, Err *err) {
    Trust trust;
    Repaired repaired;
    RepairOrder order = {call->operands.items[0], *copies, call_value(call, "parity"), &trust,
                         call->console};
    if (!call_trust(call, TRUST_OPTIONAL, &trust, err) ||
        !bundle_repair(call->arena, &order, &repaired, err))
        return false;
    call_report_signed(call, &repaired.bundle.manifest, &repaired.bundle.signer);
    json_put(call->result, "repaired", json_text_list(&repaired.files));
    if (repaired.files.len == 0)
        console_result(call->console, "%s is intact, and was left as it is", order.path);
    else
        console_result(call->console,
                       "Repaired %s: %s were written anew, and every byte is now as it was signed",
                       list_join_some(call->arena, repaired.files, PATHS_SHOWN, ", "),
                       size_label(repaired.bytes).text);
    return true;
}

static bool find_damage(Call *call, const char *prefix, const Receipt *receipt, TextList *out,
                        Err *err) {
    Audit audit;
    if (!audit_prefix(call->arena, prefix, receipt, AUDIT_ALL, &audit, err))
        return false;
    *out = audit.changed;
    list_add_all(call->arena, out, &audit.missing);
    return true;
}

/* The receipt's hashes vouch for each file, so the bundles need no trust of their own. */
static bool restore(Call *call, const char *prefix, const Receipt *receipt, const TextList *paths,
                    const TextList *damaged, Restored *out, Err *err) {
    Bundle *bundles = ARENA_NEW(call->arena, Bundle, paths->len);
    for (size_t i = 0; i < paths->len; i++)
        if (!call_open_bundle_at(call, paths->items[i], TRUST_OPTIONAL, &bundles[i], err))
            return false;
    bool is_done =
        prefix_restore(call->arena, prefix, receipt, bundles, paths->len, damaged, out, err);
    /* After a failure too, the user must learn where the files are. */
    if (out->set_aside.folder &&
        os_lstat(path_join(call->arena, prefix, out->set_aside.folder)).kind == OS_DIRECTORY)
        call_report_set_aside(call, prefix, &out->set_aside);
    return is_done;
}

static bool repair_prefix(Call *call, const char *prefix, const TextList *bundles, Err *err) {
    AUTO(os_turn_end) OsTurn turn = {0};
    Receipt receipt;
    TextList damaged;
    Restored restored = {0};
    if (!call_take_prefix(call, prefix, &turn, &receipt, err) ||
        !find_damage(call, prefix, &receipt, &damaged, err))
        return false;
    json_put(call->result, "set_aside", json_array());
    if (bundles->len > 0 && damaged.len > 0 &&
        !(restore(call, prefix, &receipt, bundles, &damaged, &restored, err) &&
          find_damage(call, prefix, &receipt, &damaged, err)))
        return false;
    json_put(call->result, "repaired", json_text_list(&restored.paths));
    json_put(call->result, "unrepaired", json_text_list(&damaged));
    for (size_t i = 0; i < restored.paths.len; i++)
        console_result(call->console, "restored: %s", restored.paths.items[i]);
    if (damaged.len == 0) {
        console_result(call->console, "%s is intact", prefix);
        return true;
    }
    err_set(err, bundles->len ? ERR_INTEGRITY : ERR_INPUT, "%s in %s: %s",
            bundles->len ? "these bundles cannot restore" : "a bundle is needed to restore", prefix,
            list_join_some(call->arena, damaged, PATHS_SHOWN, ", "));
    return err_hint(
        err, "name the bundle of %s after the prefix, and for an update also those before it",
        receipt.manifest.name);
}

static bool run(Call *call, Err *err) {
    const char *prefix = call_prefix(call, call->operands.items[0]);
    TextList others = call_values(call, "from");
    list_add_all(call->arena, &others,
                 &(TextList){call->operands.items + 1, call->operands.len - 1});
    return os_stat(prefix).kind == OS_DIRECTORY ? repair_prefix(call, prefix, &others, err)
                                                : repair_bundle(call, &others, err);
}

const Command cmd_repair = {
    .name = "repair",
    .usage = "BUNDLE [COPY...] | PREFIX BUNDLE...",
    .about = "Mend a bundle from its parity or other copies, or a prefix from its bundle",
    .example = "tf2.tar.zst",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {options, trust_options},
    .run = run,
};
