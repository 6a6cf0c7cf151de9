/* Private to http: libcurl handles, set up from HttpOptions and kept for their connections. */
#pragma once

#include "builder/http/http.h"

#include <curl/curl.h>

struct Http {
    Arena arena; /* guarded by `mutex` */
    HttpOptions options;
    Console *console;
    Str ca_bundle;
    const char *ca_folders; /* joined by colons, as OpenSSL takes them; may be NULL */
    const char *last_ca_file;
    OsMutex *mutex;
    VEC(CURL *) idle;
};

/* A handle with everything set that depends only on the options and the URL. It follows no
 * redirect, since those settings may not hold for the next address. */
CURL *client_take(Http *http, const char *url);
void client_give_back(Http *http, CURL *curl);
/* Whether the user's settings waive TLS for the host of `url`. */
bool client_trusts_host(const Http *http, const char *url);
/* Who issued the certificate that the server of `url` shows, or NULL. Sends no request. */
const char *client_find_issuer(Http *http, Arena *arena, const char *url);
