#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/url.h"
#include "core/cli/open_bundle.h"
#include "core/cli/shell_word.h"
#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/mirror/tree.h"

static const Option own_options[] = {
    {.name = "share-files",
     .help =
         N_("Also publish a bundle that holds your own files; everyone can then read those files")},
    {0},
};

static void report(CommandContext *cli, const char *folder, const MirrorIndex *contents) {
    json_t *all = json_keep(cli->arena, mirror_index_to_json(contents));
    json_put_text(cli->result, "folder", folder);
    json_put(cli->result, "bundles", json_incref(json_object_get(all, "bundles")));
    json_put(cli->result, "files", json_size(contents->files.len));
    console_result(cli->console,
                   contents->bundles.len == 1 ? N_("%s has %zu bundle, with %zu package files")
                                              : N_("%s has %zu bundles, with %zu package files"),
                   folder, contents->bundles.len, contents->files.len);
}

/* Said only once the mirror has changed. */
static const char *what_is_published(Arena *arena, const MirrorBundle *entry, const TextList *own) {
    const char *files = msg_join_some(arena, *own, PATHS_SHOWN, ", ");
    if (entry->is_withheld)
        return msg_format(arena,
                          "published only the packages of %s. The bundle holds your own files "
                          "(%s); to publish it with them, add --share-files",
                          entry->file, files);
    if (own->len > 0)
        return msg_format(arena,
                          "published %s and its packages. Whoever can reach the mirror can read "
                          "your own files in it (%s)",
                          entry->file, files);
    return msg_format(arena, "published %s and its packages", entry->file);
}

static bool add_one(CommandContext *cli, MirrorChange *change, const char *path, TextList *outcomes,
                    Err *err) {
    Bundle bundle;
    Lock lock;
    bool is_new = false;
    if (!cli_open_bundle_at(cli, path, TRUST_REQUIRED, &bundle, err) ||
        !check_has_packages(&bundle, N_("a mirror"), err) ||
        !read_bundled_lock(cli->arena, &bundle, &lock, err))
        return false;
    MirrorBundle entry = {.file = path_name(bundle.stem),
                          .stack = stack_summary(cli->arena, &lock.stack)};
    TextList own = {0};
    LockedPackages rows = packages_summary(cli->arena, &lock.packages);
    for (size_t i = 0; i < rows.len; i++)
        if (package_is_users_own(&rows.items[i]))
            list_add_once(cli->arena, &own, rows.items[i].file);
    entry.is_withheld = own.len > 0 && !cli_has(cli, "share-files");
    if (!mirror_add(change, &bundle, &lock, &entry, &is_new, err))
        return str_starts(str_from(err->text), path) ? false : err_wrap(err, "%s", path);
    if (!is_new)
        console_note(cli->console, "the mirror has %s already", entry.file);
    list_add(cli->arena, outcomes, what_is_published(cli->arena, &entry, &own));
    return true;
}

static bool change_mirror(CommandContext *cli, const char *folder, bool adds, Err *err) {
    AUTO(mirror_end) MirrorChange change = {0};
    MirrorIndex none;
    TextList outcomes = {0};
    if ((!adds && !mirror_index_load(cli->arena, folder, &none, err)) ||
        !mirror_begin(cli->arena, folder, cli->console, &change, err))
        return false;
    for (size_t i = 2; i < cli->operands.len; i++) {
        const char *name = cli->operands.items[i];
        if (adds ? !add_one(cli, &change, name, &outcomes, err)
                 : !mirror_remove(&change, name, err))
            return false;
    }
    bool is_current_folder = cli_stands_in(cli, folder);
    if (!mirror_commit(&change, err))
        return false;
    if (is_current_folder)
        cli_warn_folder_replaced(cli, folder);
    for (size_t i = 0; i < outcomes.len; i++)
        console_note(cli->console, "%s", outcomes.items[i]);
    report(cli, folder, &change.contents);
    if (!adds)
        return true;
    console_row(cli->console, ROW_MARGIN, N_("Serve it:"), "%s serve %s", cli_own_command(cli),
                shell_word(cli->arena, folder));
    console_row(cli->console, ROW_MARGIN, N_("Or use:"), "%s/simple and .../conda",
                url_from_path(cli->arena, folder));
    return true;
}

static bool list(CommandContext *cli, const char *folder, Err *err) {
    MirrorIndex contents;
    if (!mirror_index_load(cli->arena, folder, &contents, err))
        return false;
    for (const MirrorBundle *bundle = contents.bundles.items; bundle != VEC_END(&contents.bundles);
         bundle++) {
        console_result(cli->console, "%s: %s (serial %ju), %s, %s%s%s", bundle->file, bundle->name,
                       bundle->serial, bundle->platform, size_label(bundle->size).text,
                       bundle->stack[0] ? ", " : "", bundle->stack);
        if (bundle->is_withheld)
            console_result(cli->console, "  only its packages are published");
        if (bundle->base)
            console_result(cli->console, "  an update of %s", bundle->base);
        for (size_t i = 0; i < bundle->signers.len; i++) {
            PublicKey key;
            if (key_parse(str_from(bundle->signers.items[i]), &key))
                console_result(cli->console, "  signed by %s", key_fingerprint(&key).text);
        }
    }
    report(cli, folder, &contents);
    return true;
}

static bool run(CommandContext *cli, Err *err) {
    const char *action = cli->operands.items[0];
    bool changes = text_equal(action, "add") || text_equal(action, "remove");
    if (changes ? cli->operands.len < 3 : !text_equal(action, "list") || cli->operands.len != 2) {
        err_set(err, ERR_INPUT, "mirror takes add DIR BUNDLE..., list DIR, or remove DIR NAME...");
        return cli_hint_example(cli, err);
    }
    const char *folder = cli_prefix(cli, cli->operands.items[1]);
    return changes ? change_mirror(cli, folder, text_equal(action, "add"), err)
                   : list(cli, folder, err);
}

const Command cmd_mirror = {
    .name = "mirror",
    .usage = "add DIR BUNDLE... | list DIR | remove DIR NAME...",
    .about = N_("Turn bundles into a Python index and a conda channel for a whole lab"),
    .example = "add ~/mirror tf2.tar.zst --pubkey builder.pub",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {own_options, trust_options},
    .run = run,
};
