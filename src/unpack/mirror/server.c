#include "unpack/mirror/server.h"

#include "core/os/serving.h"
#include "core/os/thread.h"
#include "unpack/mirror/hub_route.h"
#include "unpack/mirror/route.h"

#include <inttypes.h>
#include <microhttpd.h>

#define IDLE_SECONDS 120U
/* Each takes a socket and a file, of which a process may usually have 1,024 or more. */
#define CONNECTIONS_MAX 4000U

typedef struct MHD_Connection Connection;
typedef struct MHD_Response Response;

static const char *header(Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* `headers` has each name and then its value, which may be NULL. */
static enum MHD_Result reply(Connection *connection, unsigned status, Response *response,
                             TextList headers) {
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    for (size_t i = 0; i < headers.len; i += 2)
        if (headers.items[i + 1])
            MHD_add_response_header(response, headers.items[i], headers.items[i + 1]);
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result reply_plainly(Connection *connection, unsigned status, const char *name,
                                     const char *value) {
    const char *text = MHD_get_reason_phrase_for(status);
    return reply(
        connection, status,
        MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_PERSISTENT),
        LIST_OF("Content-Type", "text/plain", name, value));
}

static enum MHD_Result reply_with_file(Arena *arena, Connection *connection, const Route *route,
                                       OsServed *file) {
    const char *tag = route->tag ? route->tag : file->tag;
    const char *condition = header(connection, "If-Range");
    const char *wanted =
        !condition || text_equal(condition, tag) ? header(connection, "Range") : NULL;
    bool is_current = route_tag_matches(header(connection, "If-None-Match"), tag);
    uint64_t start = 0, count = 0;
    RangeKind range = route_range(is_current ? NULL : wanted, file->size, &start, &count);
    if (range == RANGE_UNSATISFIABLE)
        return reply_plainly(connection, MHD_HTTP_RANGE_NOT_SATISFIABLE, "Content-Range",
                             str_format(arena, "bytes */%" PRIu64, file->size));
    Response *response = MHD_create_response_from_fd_at_offset64(count, file->descriptor, start);
    if (response)
        file->descriptor = -1; /* the response closes it */
    const char *part = str_format(arena, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, start,
                                  start + count - 1, file->size);
    return reply(connection,
                 is_current            ? MHD_HTTP_NOT_MODIFIED
                 : range == RANGE_PART ? MHD_HTTP_PARTIAL_CONTENT
                                       : MHD_HTTP_OK,
                 response,
                 LIST_OF("Content-Type", route->type, "ETag", tag, "X-Repo-Commit", route->commit,
                         "Accept-Ranges", "bytes", "Content-Range",
                         range == RANGE_PART ? part : NULL, "Vary",
                         route->is_negotiated ? "Accept" : NULL, "Cache-Control",
                         route->may_change ? "no-cache" : NULL));
}

static enum MHD_Result answer(void *self, Connection *connection, const char *target,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(os_served_close) OsServed file = {.descriptor = -1};
    const Server *server = self;
    (void)version;
    (void)upload;
    if (!text_equal(method, "GET") && !text_equal(method, "HEAD"))
        return reply_plainly(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Allow", "GET, HEAD");
    /* An answer before the request has ended would close the connection. */
    if (!*request || *upload_size > 0) {
        *request = self;
        *upload_size = 0;
        return MHD_YES;
    }
    Route route = route_request(&scratch, target, header(connection, "Accept"));
    const char *recursive =
        MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "recursive");
    HubRoute hub;
    if (hub_route(&scratch, server->folder, target, recursive, &hub)) {
        if (!hub.path)
            return reply_plainly(connection, MHD_HTTP_NOT_FOUND, "X-Error-Code", hub.error_code);
        route = (Route){.path = hub.path,
                        .type = hub.tag ? "application/octet-stream" : "application/json",
                        .commit = hub.commit,
                        .tag = hub.tag,
                        .may_change = true};
    }
    if (route.redirect)
        return reply_plainly(connection, MHD_HTTP_MOVED_PERMANENTLY, "Location", route.redirect);
    OsServing state =
        route.path ? os_served_open(server->folder, route.path, &file) : OS_SERVING_ABSENT;
    if (state != OS_SERVING_OPEN)
        return reply_plainly(connection,
                             state == OS_SERVING_ABSENT ? MHD_HTTP_NOT_FOUND
                                                        : MHD_HTTP_SERVICE_UNAVAILABLE,
                             "", NULL);
    return reply_with_file(&scratch, connection, &route, &file);
}

/* route_request decodes the path, and must see a %00. */
static size_t leave_encoded(void *self, Connection *connection,
                            char *text) { // NOLINT(readability-non-const-parameter)
    (void)self;
    (void)connection;
    return strlen(text);
}

bool server_start(Server *server, Err *err) {
    OsSocket listener = -1;
    if (!os_listen(server->address, &server->port, &listener, err))
        return false;
    unsigned connections = (unsigned)MIN(CONNECTIONS_MAX, (os_raise_file_limit() - 64) / 2);
    server->daemon = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, server,
        MHD_OPTION_LISTEN_SOCKET, (MHD_socket)listener, MHD_OPTION_THREAD_POOL_SIZE,
        (unsigned)MAX(os_worker_count(), 2), MHD_OPTION_CONNECTION_LIMIT, connections,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_UNESCAPE_CALLBACK, leave_encoded,
        NULL, MHD_OPTION_END);
    return server->daemon || err_set(err, ERR_OTHER, "cannot start the server's threads");
}

void server_stop(Server *server) {
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    server->daemon = NULL;
}
