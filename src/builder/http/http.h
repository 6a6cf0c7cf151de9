/* GET with retries, over http, https and file. One Http serves any number of threads. */
#pragma once

#include "core/base/source.h"
#include "core/os/console.h"

typedef struct {
    const char *url; /* without the user */
    const char *user, *password;
} Credential;

/* One entry of conda's proxy_servers. */
typedef struct {
    const char *key;   /* "SCHEME" or "SCHEME://HOST", where the scheme may be "all" */
    const char *proxy; /* empty for none */
} ProxyRule;

typedef struct HttpResponse HttpResponse;

/* A site that has a login and errors of its own. */
typedef struct {
    const char *url;
    const char *token; /* sent to the origin of `url` alone; may be NULL */
    /* Rewrites the error of a failed request. */
    void (*explain)(const void *self, const HttpResponse *response, Err *err);
    const void *self;
} HttpService;

typedef struct {
    TextList ca_paths; /* files or folders; with none, the system's store is used */
    const char *client_cert, *client_key;
    const char *http_proxy, *https_proxy; /* NULL leaves it to the usual variables */
    VEC(ProxyRule) proxy_rules;           /* these outrank the two above */
    bool skip_verification;
    TextList unverified_hosts;
    TextList plain_hosts; /* more hosts that https may redirect to over http */
    uint64_t timeout_seconds, retries;
    VEC(Credential) credentials;
    HttpService service; /* may be zero */
} HttpOptions;

typedef struct Http Http;

/* Fails with ERR_INPUT if a certificate file cannot be read. */
MUST_USE bool http_new(Arena *arena, const HttpOptions *options, Console *console, Http **out,
                       Err *err);

struct HttpResponse {
    long status;     /* also after a failure; zero if no server answered */
    const char *url; /* after redirects */
    const char *etag, *last_modified;
    uint64_t start;                         /* of the body within the whole file */
    uint64_t total;                         /* zero if unknown */
    const char *next_page;                  /* from the Link header, or NULL */
    const char *error_code, *error_message; /* the Hugging Face Hub's; may be NULL */
    uint64_t rate_limit_seconds; /* until more requests are allowed, if the server says */
};

typedef struct {
    const char *url;
    const char *accept;
    const char *etag, *last_modified; /* of a copy that we hold; status 304 means it is current */
    const char *range;                /* such as "0-99"; a server may ignore it */
    const uint64_t *resume_at;        /* read again before each attempt */
    uint64_t resume_end;              /* if not zero, a resumed request stops before this */
    bool compressed;                  /* whether the server may gzip it on the way */
    /* Runs before the body of each attempt, so that the receiver can go to `response->start`. */
    bool (*begin)(void *self, const HttpResponse *response, Err *err);
    Sink body; /* its `self` is also `begin`'s */
} HttpRequest;

/* Succeeds on 200 and 206, and on 304 if we hold a copy. Fails with ERR_NETWORK, or with the
 * receiver's own error. */
MUST_USE bool http_get(Http *http, Arena *arena, const HttpRequest *request, HttpResponse *response,
                       Err *err);
/* The body in memory, up to the limit for a document. Sets `begin` and `body` itself. */
MUST_USE bool http_get_text(Http *http, Arena *arena, HttpRequest request, HttpResponse *response,
                            Str *out, Err *err);
bool http_not_found(const HttpResponse *response);
/* Whether a request for `url` would have a login, from wherever. */
bool http_has_login(const Http *http, const char *url);
/* Whether the request for `url` had a login, from wherever, and the server did not accept it. */
bool http_refused_login(const Http *http, const char *url, const HttpResponse *response);
