#include "core/base/path.h"
#include "core/cli/open_bundle.h"
#include "core/os/dir.h"
#include "unpack/cmd/commands.h"
#include "unpack/install/install.h"

static const Option options[] = {
    {"only", "MEMBER", "Take out only this member, such as files/data.zip, or a file of that name",
     .repeats = true},
    {0},
};

static bool find_members(Call *call, const Manifest *manifest, TextList *out, Err *err) {
    TextList named = call_values(call, "only");
    for (size_t i = 0; i < named.len; i++) {
        size_t before = out->len;
        for (size_t k = 0; k < manifest->members.len; k++) {
            const char *path = manifest->members.items[k].path;
            if (text_equal(path, named.items[i]) || text_equal(path_name(path), named.items[i]))
                list_add(call->arena, out, path);
        }
        if (out->len == before) {
            err_set(err, ERR_INPUT, "--only: %s has no member '%s'", manifest->name,
                    named.items[i]);
            if (manifest->is_compact)
                return err_hint(err, "it is compact, and so holds no upstream package; build it "
                                     "again without --compact");
            return err_hint(err, "`%s info` lists its files", call->program);
        }
    }
    return true;
}

static bool run(Call *call, Err *err) {
    const char *folder = os_absolute_path(call->arena, call->operands.items[1]);
    Bundle bundle;
    TextList only = {0};
    if (!call_open_bundle(call, TRUST_REQUIRED, &bundle, err) ||
        !find_members(call, &bundle.manifest, &only, err))
        return false;
    call_track(call, &bundle, "Extracting");
    if (!extract_bundle(&bundle, folder, &only, err))
        return false;
    progress_finish(bundle.progress);
    if (bundle.manifest.is_compact && only.len == 0)
        console_warn(
            call->console,
            "it is compact: env/ has the packages' files, and the upstream packages are not in it");
    json_put_text(call->result, "folder", folder);
    console_result(call->console, "Extracted %s into %s", bundle.manifest.name, folder);
    return true;
}

const Command cmd_extract = {
    .name = "extract",
    .usage = "BUNDLE DIR",
    .about = "Check a bundle and take out its packages and documents, without installing",
    .example = "tf2.tar.zst tf2-files --pubkey builder.pub",
    .min_operands = 2,
    .max_operands = 2,
    .options = {options, trust_options},
    .run = run,
};
