#include "core/os/terminal.h"
#include "unpack/cmd/commands.h"
#include "unpack/cmd/prefix.h"
#include "unpack/mirror/index.h"
#include "unpack/mirror/server.h"

#define DEFAULT_PORT 8080

static const Option options[] = {
    {"port", "NUMBER", "The port, or 0 for any that is free (default: 8080)"},
    {"bind", "ADDRESS", "Where to listen; 0.0.0.0 lets other machines in (default: 127.0.0.1)"},
    {0},
};

static bool run(Call *call, Err *err) {
    AUTO(server_stop)
    Server server = {call_prefix(call, call->operands.items[0]),
                     call_has(call, "bind") ? call_value(call, "bind") : "127.0.0.1"};
    uint64_t port = DEFAULT_PORT;
    Stock none;
    if (!call_number(call, "port", 0, UINT16_MAX, &port, err) ||
        (!stock_exists(server.folder) && !stock_load(call->arena, server.folder, &none, err)))
        return false;
    server.port = (uint16_t)port;
    if (!server_start(&server, err))
        return false;
    const char *url =
        str_format(call->arena, strchr(server.address, ':') ? "http://[%s]:%u/" : "http://%s:%u/",
                   server.address, server.port);
    console_result(call->console, "Serving %s at %s", server.folder, url);
    console_status(call->console, "That page has the settings for pip and conda. Ctrl-C stops.%s",
                   call_has(call, "bind") ? "" : " For other machines, add --bind 0.0.0.0");
    if (call->json) { /* now, since whoever reads it needs the port */
        os_print(stdout, str_copy(call->arena,
                                  json_render(call->arena,
                                              json_pack("{ss si}", "url", url, "port", server.port),
                                              JSON_ONE_LINE)));
        fflush(stdout);
        call->json = false;
    }
    while (os_sleep(1000, err))
        continue;
    return true;
}

const Command cmd_serve = {
    .name = "serve",
    .usage = "DIR",
    .about = "Serve a mirror to pip, conda and browsers",
    .example = "~/mirror --bind 0.0.0.0 --port 8080",
    .min_operands = 1,
    .max_operands = 1,
    .options = {options},
    .run = run,
};
