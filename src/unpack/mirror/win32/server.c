/* What the Windows unpacker has in place of server.c. */
#include "unpack/mirror/server.h"

bool server_start(Server *server, Err *err) {
    err_set(err, ERR_INPUT, "only the programs for Linux can serve");
    return err_hint(err, "'%s' is a static tree: share the folder, or put any web server before it",
                    server->folder);
}

void server_stop(Server *server) { (void)server; }
