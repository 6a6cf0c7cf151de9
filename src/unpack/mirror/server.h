/* Serves a mirror over HTTP, read-only. */
#pragma once

#include "core/base/err.h"
#include "core/base/str.h"

typedef struct {
    const char *folder; /* absolute */
    const char *address;
    uint16_t port; /* zero for any; server_start fills it in */
    void *daemon;
} Server;

/* It runs on threads of its own. `server` must stay where it is. */
MUST_USE bool server_start(Server *server, Err *err);
void server_stop(Server *server);
