#include "core/os/terminal.h"
#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/mirror/index.h"
#include "unpack/mirror/server.h"

#define DEFAULT_PORT 8080

static const Option own_options[] = {
    {"port", "NUMBER", N_("The port, or 0 for any free port (default: 8080)")},
    {"bind", "ADDRESS", N_("Where to listen; 0.0.0.0 lets other machines in (default: 127.0.0.1)")},
    {0},
};

static bool run(CommandContext *cli, Err *err) {
    AUTO(server_stop)
    Server server = {.folder = cli_prefix(cli, cli->operands.items[0]),
                     .address = cli_has(cli, "bind") ? cli_value(cli, "bind") : "127.0.0.1"};
    uint64_t port = DEFAULT_PORT;
    MirrorIndex none;
    if (!cli_number(cli, "port", 0, UINT16_MAX, &port, err) ||
        (!mirror_exists(server.folder) &&
         !mirror_index_load(cli->arena, server.folder, &none, err)))
        return false;
    server.port = (uint16_t)port;
    if (!server_start(&server, err))
        return false;
    const char *url =
        str_format(cli->arena, strchr(server.address, ':') ? "http://[%s]:%u/" : "http://%s:%u/",
                   server.address, server.port);
    console_step(cli->console, NULL);
    console_result(cli->console, "Serving %s at %s", server.folder, url);
    console_status(
        cli->console,
        "That page has the settings for pip, conda and Hugging Face. Press Ctrl-C to stop.%s",
        cli_has(cli, "bind") ? "" : N_(" For other machines, add --bind 0.0.0.0"));
    if (cli->json) { /* now, since whoever reads it needs the port */
        os_print(stdout, str_copy(cli->arena,
                                  json_render(cli->arena,
                                              json_pack("{ss si}", "url", url, "port", server.port),
                                              JSON_ONE_LINE)));
        fflush(stdout);
        cli->json = false;
    }
    while (os_sleep(1000, err))
        continue;
    return true;
}

const Command cmd_serve = {
    .name = "serve",
    .usage = "DIR",
    .about = N_("Serve a mirror to pip, conda and browsers"),
    .example = "~/mirror --bind 0.0.0.0 --port 8080",
    .min_operands = 1,
    .max_operands = 1,
    .options = {own_options},
    .run = run,
};
