#include "builder/cmd/password.h"

#include "core/os/process.h"
#include "core/os/terminal.h"

#define PASSWORD_VARIABLE "GAPCRATE_PASSWORD"

static const char *read_secret(CommandContext *cli, const char *prompt) {
    const char *step = console_step(cli->console, NULL);
    const char *secret = os_read_secret(cli->arena, msg_translate(cli->arena, prompt));
    console_step(cli->console, step);
    return secret;
}

static bool ask(void *self, const char *path, const char **password, Err *err) {
    CommandContext *cli = self;
    if (os_env(PASSWORD_VARIABLE)) {
        *password = str_copy(cli->arena, str_from(os_env(PASSWORD_VARIABLE)));
        os_set_env(PASSWORD_VARIABLE, NULL); /* a source package's build would inherit it */
        return true;
    }
    if (!os_is_terminal(stdin)) {
        err_set(err, ERR_INPUT, "the key '%s' needs a password, and there is no terminal", path);
        return err_hint(err, "put the password in the variable %s", PASSWORD_VARIABLE);
    }
    *password = read_secret(cli, N_("The key's password: "));
    return *password || err_set(err, ERR_INPUT, "no password was given for '%s'", path);
}

PasswordSource cli_password_source(CommandContext *cli) { return (PasswordSource){ask, cli}; }

bool cli_new_password(CommandContext *cli, const char *path, const char **out, Err *err) {
    bool is_typed = !os_env(PASSWORD_VARIABLE);
    if (!ask(cli, path, out, err))
        return false;
    if (!(*out)[0]) {
        err_set(err, ERR_INPUT, "the password is empty");
        return err_hint(err, "for a key with no password, leave out --password");
    }
    if (!is_typed || text_equal(*out, read_secret(cli, N_("Once more: "))))
        return true;
    err_set(err, ERR_INPUT, "the two passwords differ");
    return err_hint(err, "no key was made; try again");
}
