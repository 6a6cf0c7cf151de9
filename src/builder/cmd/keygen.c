#include "builder/cmd/commands.h"
#include "builder/cmd/password.h"
#include "builder/cmd/signing.h"

static const Option options[] = {
    {"public", "FILE", "The public key's file (default: beside the secret one, as .pub)",
     .letter = 'p'},
    {"secret", "FILE", "The secret key's file (default: ~/.config/gapcrate/signing.key)",
     .letter = 's'},
    {.name = "password",
     .help = "Protect the secret key with a password: typed, or from GAPCRATE_PASSWORD"},
    {0},
};

static bool run(Call *call, Err *err) {
    AUTO(secret_key_wipe) SecretKey key = {0};
    KeyPaths paths = {call_value(call, "secret"), call_value(call, "public")};
    const char *password = NULL;
    if (!key_paths_complete(call->arena, &paths, err) ||
        (call_has(call, "password") && !call_new_password(call, paths.secret, &password, err)) ||
        !key_pair_create(call->arena, paths, password, &key, err))
        return false;
    json_put_text(call->result, "secret_file", paths.secret);
    json_put_text(call->result, "public_file", paths.public);
    console_result(call->console, "Wrote %s (keep it secret) and %s", paths.secret, paths.public);
    call_report_key(call, &key.public);
    return true;
}

const Command cmd_keygen = {
    .name = "keygen",
    .usage = "",
    .about = "Make a signing key pair, in minisign's format",
    .example = "-s lab.key -p lab.pub",
    .options = {options},
    .run = run,
};
