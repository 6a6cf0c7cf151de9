#include "unpack/cmd/wizard.h"

#include "core/base/path.h"
#include "core/cli/open_bundle.h"
#include "core/cli/shell_word.h"
#include "core/os/process.h"
#include "unpack/cmd/prefix.h"
#include "unpack/install/preflight.h"

static bool fail_stopped(Err *err) { return err_set(err, ERR_OTHER, "nothing was installed"); }

/* Explorer's "Copy as path" adds quotes. NULL if there is no answer. */
static const char *ask_path(CommandContext *cli, const char *question, const char *usual) {
    const char *line =
        console_ask(cli->console, cli->arena, "%s [%s]:", question, shell_word(cli->arena, usual));
    if (!line || !line[0])
        return line ? usual : NULL;
    return os_plain_path(cli->arena, str_replace(cli->arena, str_from(line), "\"", ""));
}

static bool choose_bundle(CommandContext *cli, const char **out, Err *err) {
    Arena *arena = cli->arena;
    const char *own = os_own_path(arena), *folder = own ? path_parent(arena, own) : ".";
    TextList names = {0}, bundles = {0};
    uint64_t number = 1;
    if (!os_list_dir(arena, folder, &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++)
        if (str_ends(str_from(names.items[i]), ".zst") ||
            str_ends(str_from(names.items[i]), ".zst.001"))
            list_add(arena, &bundles, names.items[i]);
    if (bundles.len == 0) {
        err_set(err, ERR_INPUT, "there is no bundle in '%s'", folder);
        return err_hint(err,
                        "put the .tar.zst file beside this program, or drop it on this program; "
                        "in a terminal, `%s --help` lists the other commands",
                        cli->program);
    }
    for (size_t i = 0; bundles.len > 1 && i < bundles.len; i++)
        console_status(cli->console, "%zu. %s", i + 1, bundles.items[i]);
    for (bool is_chosen = bundles.len == 1; !is_chosen;) {
        const char *line = console_ask(cli->console, arena, "Which one? Type its number:");
        if (!line)
            return fail_stopped(err);
        is_chosen = str_to_u64(str_from(line), &number) && number >= 1 && number <= bundles.len;
    }
    *out = path_join(arena, folder, bundles.items[number - 1]);
    return true;
}

static bool choose_prefix(CommandContext *cli, const Manifest *manifest, TextList *words,
                          Err *err) {
    Arena *arena = cli->arena;
    const char *usual = os_absolute_path(arena, path_join(arena, "~", manifest->name));
    for (;;) {
        const char *typed = ask_path(cli, N_("Install into which folder?"), usual);
        if (!typed)
            return fail_stopped(err);
        const char *prefix = cli_prefix(cli, typed);
        bool is_ours = receipt_exists(prefix);
        if (is_ours &&
            !console_confirm(
                cli->console,
                "That folder holds an environment. Replace it, and keep your own files?"))
            continue;
        if (!preflight_place(manifest, prefix, is_ours ? OS_STAGE_SWAP : OS_STAGE_NEW, err)) {
            console_error(cli->console, err);
            continue;
        }
        list_add_all(arena, words, &LIST_OF("--prefix", prefix));
        if (is_ours)
            list_add(arena, words, "--replace");
        return true;
    }
}

bool wizard_install(CommandContext *cli, TextList *words, Err *err) {
    Arena *arena = cli->arena;
    const char *path = words->len ? os_plain_path(arena, words->items[0]) : NULL;
    Trust trust;
    Bundle bundle;
    if ((!path && !choose_bundle(cli, &path, err)) ||
        !cli_trust(cli, TRUST_OPTIONAL, &trust, err) ||
        !bundle_open(arena, path, &trust, &bundle, err))
        return false;
    cli_show_summary(cli, &bundle);
    trust.policy = TRUST_REQUIRED;
    if (!trust_check(&trust, &bundle.head, &bundle.signer, err))
        return false;
    *words = (TextList){0};
    list_add_all(arena, words,
                 &LIST_OF("install", path, "--pubkey",
                          str_copy(arena, str_from(key_text(&bundle.signer.key).text))));
    if (!choose_prefix(cli, &bundle.manifest, words, err))
        return false;
    if (!bundle.manifest.needs.python)
        return true;
    const char *python = ask_path(cli, N_("With which Python?"), "python");
    list_add_all(arena, words, &LIST_OF("--python", python));
    return python || fail_stopped(err);
}
