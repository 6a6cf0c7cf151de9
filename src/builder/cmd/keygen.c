#include "builder/cmd/commands.h"
#include "builder/cmd/password.h"
#include "builder/cmd/signing.h"

static const Option own_options[] = {
    {"public", "FILE", N_("The public key's file (default: beside the secret key, as .pub)"),
     .letter = 'p'},
    {"secret", "FILE",
     N_("The secret key's file (default: gapcrate/signing.key in ~/.config, or on Windows in "
        "APPDATA)"),
     .letter = 's'},
    {.name = "password",
     .help = N_("Protect the secret key with a password: typed, or from GAPCRATE_PASSWORD")},
    {0},
};

static bool run(CommandContext *cli, Err *err) {
    AUTO(secret_key_wipe) SecretKey key = {0};
    KeyPaths paths = {cli_value(cli, "secret"), cli_value(cli, "public")};
    const char *password = NULL;
    if (!key_paths_complete(cli->arena, &paths, err) ||
        (cli_has(cli, "password") && !cli_new_password(cli, paths.secret, &password, err)) ||
        !key_pair_create(cli->arena, paths, password, &key, err))
        return false;
    json_put_text(cli->result, "secret_file", paths.secret);
    json_put_text(cli->result, "public_file", paths.public);
    console_result(cli->console, "Wrote %s (keep it secret) and %s", paths.secret, paths.public);
    cli_report_key(cli, &key.public);
    return true;
}

const Command cmd_keygen = {
    .name = "keygen",
    .usage = "",
    .about = N_("Make a signing key pair, in minisign's format"),
    .example = "-s lab.key -p lab.pub",
    .options = {own_options},
    .run = run,
};
