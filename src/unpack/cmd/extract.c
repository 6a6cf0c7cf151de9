#include "core/base/path.h"
#include "core/cli/open_bundle.h"
#include "core/os/dir.h"
#include "unpack/cmd/commands.h"
#include "unpack/install/install.h"

static const Option own_options[] = {
    {"only", "MEMBER",
     N_("Take out only this member, such as files/data.zip, or a file of that name"),
     .repeats = true},
    {0},
};

static bool find_members(CommandContext *cli, const Manifest *manifest, TextList *out, Err *err) {
    TextList named = cli_values(cli, "only");
    for (size_t i = 0; i < named.len; i++) {
        size_t before = out->len;
        for (size_t k = 0; k < manifest->members.len; k++) {
            const char *path = manifest->members.items[k].path;
            if (text_equal(path, named.items[i]) || text_equal(path_name(path), named.items[i]))
                list_add(cli->arena, out, path);
        }
        if (out->len == before) {
            err_set(err, ERR_INPUT, "--only: %s has no member '%s'", manifest->name,
                    named.items[i]);
            if (manifest->is_compact)
                return err_hint(err, "the bundle is compact, and so holds no original package; "
                                     "build it again without --compact");
            return err_hint(err, "`%s info` lists its files", cli->program);
        }
    }
    return true;
}

static bool run(CommandContext *cli, Err *err) {
    const char *folder = os_absolute_path(cli->arena, cli->operands.items[1]);
    Bundle bundle;
    TextList only = {0};
    if (!cli_open_bundle(cli, TRUST_REQUIRED, &bundle, err) ||
        !find_members(cli, &bundle.manifest, &only, err))
        return false;
    cli_track(cli, &bundle, N_("Extracting"));
    if (!extract_bundle(&bundle, folder, &only, err))
        return false;
    progress_finish(bundle.progress);
    if (bundle.manifest.is_compact && only.len == 0)
        console_warn(cli->console, "the bundle is compact: env/ has the packages' files, and the "
                                   "original packages are not in it");
    json_put_text(cli->result, "folder", folder);
    console_result(cli->console, "Extracted %s into %s", bundle.manifest.name, folder);
    return true;
}

const Command cmd_extract = {
    .name = "extract",
    .usage = "BUNDLE DIR",
    .about = N_("Check a bundle and take out its packages and documents, without installing"),
    .example = "tf2.tar.zst tf2-files --pubkey builder.pub",
    .min_operands = 2,
    .max_operands = 2,
    .options = {own_options, trust_options},
    .run = run,
};
