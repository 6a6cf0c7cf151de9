#include "builder/cmd/signing.h"

#include "builder/cmd/password.h"
#include "core/base/path.h"
#include "core/cli/output_option.h"
#include "core/os/dir.h"
#include "core/os/process.h"

const Option signing_options[] = {
    {"key", "FILE",
     N_("The secret key (default: gapcrate/signing.key in ~/.config, or on Windows in APPDATA; "
        "made if missing)")},
    {0},
};

static const char *with_ending(Arena *arena, const char *path, const char *old,
                               const char *ending) {
    Str stem = str_from(path);
    str_eat_end(&stem, old);
    return str_format(arena, "%.*s%s", STR_ARG(stem), ending);
}

bool key_paths_complete(Arena *arena, KeyPaths *paths, Err *err) {
    const char *config = os_user_folder(arena, OS_FOLDER_CONFIG);
    if (!paths->secret && !paths->public && !config) {
        err_set(err, ERR_INPUT, "there is no place for the signing key: HOME is not set");
        return err_hint(err, "name a key file");
    }
    if (!paths->secret)
        paths->secret = paths->public ? with_ending(arena, paths->public, ".pub", ".key")
                                      : path_join(arena, config, "gapcrate/signing.key");
    if (!paths->public)
        paths->public = with_ending(arena, paths->secret, ".key", ".pub");
    return true;
}

bool key_pair_create(Arena *arena, KeyPaths paths, const char *password, SecretKey *out, Err *err) {
    if (os_make_dirs(path_parent(arena, paths.secret), err) &&
        os_make_dirs(path_parent(arena, paths.public), err) &&
        secret_key_create(paths.secret, paths.public, password, out, err))
        return true;
    if (err->kind == ERR_INPUT)
        err_hint(
            err,
            "gapcrate never replaces a key; move it away, or name other files with `keygen -s -p`");
    return false;
}

bool cli_signing_key(CommandContext *cli, SecretKey *out, Err *err) {
    KeyPaths paths = {.secret = cli_value(cli, "key")};
    if (!key_paths_complete(cli->arena, &paths, err) ||
        (cli_has(cli, "output") &&
         !cli_check_not_input(cli, cli_value(cli, "output"), &LIST_OF(paths.secret), err)))
        return false;
    if (cli_has(cli, "key"))
        return secret_key_load(paths.secret, cli_password_source(cli), out, err);
    if (os_stat(paths.secret).kind == OS_MISSING &&
        key_pair_create(cli->arena, paths, NULL, out, err)) {
        console_note(cli->console,
                     "made the signing key %s; keep it secret.\nIts public key, in %s, is\n%s",
                     paths.secret, paths.public, key_text(&out->public).text);
        return true;
    }
    /* If making it failed, another build may have made it in the same moment. */
    return os_stat(paths.secret).kind != OS_MISSING &&
           secret_key_load(paths.secret, cli_password_source(cli), out, err);
}

void cli_report_key(CommandContext *cli, const PublicKey *key) {
    json_put_text(cli->result, "pubkey", key_text(key).text);
    json_put_text(cli->result, "key_id", key_id(key).text);
    json_put_text(cli->result, "fingerprint", key_fingerprint(key).text);
    console_row(cli->console, WIDE_ROW_MARGIN, N_("Public key:"), "%s", key_text(key).text);
    console_row(cli->console, WIDE_ROW_MARGIN, N_("Fingerprint:"), "%s", key_fingerprint(key).text);
}
