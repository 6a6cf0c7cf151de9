#include "builder/http/http.h"

#include "builder/http/http_client.h"
#include "builder/http/url.h"
#include "core/base/limits.h"
#include "core/base/text.h"

#include <inttypes.h>

#define FIRST_WAIT_MS UINT64_C(250)
#define BACK_OFF_MAX_MS 15000
#define RETRY_AFTER_MAX_SECONDS 120
/* The Hub counts requests in windows of five minutes. */
#define RATE_LIMIT_MAX_SECONDS 300
#define REDIRECTS_MAX 10
#define REDIRECT_BODY_MAX MIB

typedef struct {
    Arena *arena;
    const HttpRequest *request;
    HttpResponse *response;
    CURL *curl;
    const char *url;      /* the request's, or where it was redirected */
    const char *location; /* where this answer redirects */
    uint64_t resume_at, redirect_bytes;
    bool began;
    bool stopped; /* by us, with the reason in `err` */
    Err *err;
    CURLcode code;
    long tunnel_status; /* not in `response`, where 403 or 404 would pass for a missing file */
    char detail[CURL_ERROR_SIZE];
    uint64_t retry_after_seconds;
} HttpAttempt;

bool http_not_found(const HttpResponse *response) {
    return response->status == 404 || response->status == 410;
}

/* RFC 9110, section 14.4: "bytes 0-99/1234". */
static void read_content_range(Str value, HttpResponse *response) {
    Str first, total, ignored;
    str_eat(&value, "bytes");
    str_cut(str_trim(value), "-", &first, &ignored);
    str_cut(value, "/", &ignored, &total);
    if (!str_to_u64(first, &response->start))
        response->start = UINT64_MAX;
    if (!str_to_u64(total, &response->total))
        response->total = 0;
}

/* RFC 8288: <URL>; rel="next", among others. */
static const char *next_link(Arena *arena, Str value) {
    for (Str before, url;
         str_cut(value, "<", &before, &value) && str_cut(value, ">", &url, &value);) {
        Str rest = value, parameters = str_take_until(&rest, "<");
        if (str_has(parameters, "rel=\"next\"") || str_has(parameters, "rel=next"))
            return str_copy(arena, url);
    }
    return NULL;
}

/* The IETF's draft, as in "api";r=0;t=55. */
static uint64_t seconds_to_reset(Str value) {
    uint64_t seconds = 0;
    for (Str parameter; str_next_word(&value, ";, ", &parameter);)
        if (str_eat(&parameter, "t=") && str_to_u64(parameter, &seconds))
            return MIN(seconds, RATE_LIMIT_MAX_SECONDS);
    return 0;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *self) {
    HttpAttempt *attempt = self;
    HttpResponse *response = attempt->response;
    Str line = {bytes, size * count}, name, value;
    str_cut(line, ":", &name, &value);
    value = str_trim(value);
    if (str_starts(line, "HTTP/")) /* an interim answer may have come before */
        *response = (HttpResponse){.start = UINT64_MAX};
    else if (str_is_any_case(name, "ETag"))
        response->etag = str_copy(attempt->arena, value);
    else if (str_is_any_case(name, "Last-Modified"))
        response->last_modified = str_copy(attempt->arena, value);
    else if (str_is_any_case(name, "Content-Range"))
        read_content_range(value, response);
    else if (str_is_any_case(name, "Link") && !response->next_page)
        response->next_page = next_link(attempt->arena, value);
    else if (str_is_any_case(name, "X-Error-Code"))
        response->error_code = str_copy(attempt->arena, value);
    else if (str_is_any_case(name, "X-Error-Message"))
        response->error_message = str_copy(attempt->arena, value);
    else if (str_is_any_case(name, "RateLimit"))
        response->rate_limit_seconds = seconds_to_reset(value);
    return line.len;
}

static void read_status(HttpAttempt *attempt) {
    HttpResponse *response = attempt->response;
    const char *url = NULL;
    curl_off_t length = -1;
    curl_easy_getinfo(attempt->curl, CURLINFO_RESPONSE_CODE, &response->status);
    curl_easy_getinfo(attempt->curl, CURLINFO_EFFECTIVE_URL, &url);
    curl_easy_getinfo(attempt->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    response->url = url_without_user(attempt->arena, str_copy(attempt->arena, str_from(url)));
    if (url_is_file(attempt->request->url))
        response->status = attempt->code == CURLE_FILE_COULDNT_READ_FILE ? 404 : 200;
    if (response->status != 206) {
        response->start = 0;
        response->total = (uint64_t)MAX(length, 0);
    }
}

static bool has_body(const HttpResponse *response) {
    return response->status == 200 || response->status == 206;
}

static bool is_redirect(const HttpResponse *response) {
    return response->status / 100 == 3 && response->status != 304;
}

static bool begin_body(HttpAttempt *attempt) {
    const HttpRequest *request = attempt->request;
    attempt->began = true;
    read_status(attempt);
    return !has_body(attempt->response) ||
           request->begin(request->body.self, attempt->response, attempt->err);
}

static size_t on_body(char *bytes, size_t size, size_t count, void *self) {
    HttpAttempt *attempt = self;
    Sink body = attempt->request->body;
    Str chunk = {bytes, size * count};
    attempt->stopped = (!attempt->began && !begin_body(attempt)) ||
                       (has_body(attempt->response) && !body.write(body.self, chunk, attempt->err));
    if (is_redirect(attempt->response)) { /* read to its end, so that the connection is kept */
        attempt->redirect_bytes += chunk.len;
        return attempt->redirect_bytes <= REDIRECT_BODY_MAX ? chunk.len : 0;
    }
    /* An error page is of no use, and could be endless. */
    return attempt->stopped || !has_body(attempt->response) ? 0 : chunk.len;
}

static int on_tick(void *self, curl_off_t down_total, curl_off_t down, curl_off_t up_total,
                   curl_off_t up) {
    HttpAttempt *attempt = self;
    (void)down_total, (void)down, (void)up_total, (void)up;
    attempt->stopped = attempt->stopped || !os_keep_going(attempt->err);
    return attempt->stopped;
}

static struct curl_slist *with_header(struct curl_slist *headers, Arena *arena, const char *name,
                                      const char *value) {
    return value
               ? memory_check(curl_slist_append(headers, str_format(arena, "%s: %s", name, value)))
               : headers;
}

static void perform(Http *http, HttpAttempt *attempt) {
    const HttpRequest *request = attempt->request;
    Arena *arena = attempt->arena;
    CURL *curl = attempt->curl = client_take(http, attempt->url);
    struct curl_slist *headers = with_header(NULL, arena, "Accept", request->accept);
    headers = with_header(headers, arena, "If-None-Match", request->etag);
    headers = with_header(headers, arena, "If-Modified-Since", request->last_modified);
    const HttpService *service = &http->options.service;
    if (service->token && url_same_origin(attempt->url, service->url))
        headers = with_header(headers, arena, "Authorization",
                              str_format(arena, "Bearer %s", service->token));
    /* RFC 9110, section 12.5.3: with no such header, any coding is allowed. libcurl's own option
     * would also unpack a .tar.gz that a server labels as gzipped. */
    bool compressed = request->compressed && !attempt->resume_at;
    headers = with_header(headers, arena, "Accept-Encoding", compressed ? NULL : "identity");
    const char *last =
        request->resume_end ? str_format(arena, "%" PRIu64, request->resume_end - 1) : "";
    const char *range = attempt->resume_at
                            ? str_format(arena, "%" PRIu64 "-%s", attempt->resume_at, last)
                            : request->range;
    curl_easy_setopt(curl, CURLOPT_RANGE, url_is_file(request->url) ? NULL : range);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, compressed ? "" : NULL);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, attempt->detail);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, attempt);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, attempt);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_tick);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, attempt);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    *attempt->response = (HttpResponse){0};
    attempt->code = curl_easy_perform(curl);
    if (!attempt->began && attempt->code == CURLE_OK) /* an empty body */
        attempt->stopped = !begin_body(attempt);
    else if (!attempt->began)
        read_status(attempt);
    curl_easy_getinfo(curl, CURLINFO_HTTP_CONNECTCODE, &attempt->tunnel_status);
    curl_off_t retry_after = 0;
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
    attempt->retry_after_seconds = (uint64_t)MIN(MAX(retry_after, 0), RETRY_AFTER_MAX_SECONDS);
    const char *location = NULL;
    curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &location);
    if (location && attempt->code == CURLE_OK && is_redirect(attempt->response))
        attempt->location = str_copy(arena, str_from(location));
    client_give_back(http, curl);
    curl_slist_free_all(headers);
}

/* NULL unless it is on the web. A login in `from` goes along within its origin. */
static const char *redirect_target(Arena *arena, const char *from, const char *location) {
    const char *url = url_resolve(arena, url_without_user(arena, from), location);
    UrlParts old, next;
    if (!url || !url_split(url, &next) || !url_is_web(&next))
        return NULL;
    if (!url_split(from, &old) || old.user_info.len == 0 || next.user_info.len > 0 ||
        !url_same_origin(from, url))
        return url;
    return str_format(arena, "%.*s://%.*s@%.*s%.*s", STR_ARG(next.scheme), STR_ARG(old.user_info),
                      STR_ARG(next.host_port), STR_ARG(next.path));
}

/* Anyone on the way could answer in its place, and would see the login. */
static bool check_stays_secure(const Http *http, const HttpAttempt *attempt, const char *next) {
    UrlParts old, new;
    url_split(attempt->url, &old);
    url_split(next, &new);
    if (!str_is_any_case(old.scheme, "https") || str_is_any_case(new.scheme, "https") ||
        client_trusts_host(http, attempt->url) || client_trusts_host(http, next))
        return true;
    err_set(attempt->err, ERR_NETWORK, "%s redirects to %s, which is not encrypted",
            url_shown(attempt->arena, attempt->url), url_shown(attempt->arena, next));
    return err_hint(attempt->err,
                    "use another mirror; or, if you trust the network, add %.*s to pip's "
                    "trusted-host setting, or set PIP_TRUSTED_HOST to it",
                    STR_ARG(new.host_port));
}

/* libcurl would keep the first address's proxy, and its lack of verification, for all the rest. */
static void perform_following(Http *http, HttpAttempt *attempt) {
    HttpAttempt fresh = *attempt;
    perform(http, attempt);
    for (size_t count = 0; attempt->location; count++) {
        fresh.url = redirect_target(attempt->arena, attempt->url, attempt->location);
        if (!fresh.url || count == REDIRECTS_MAX) {
            attempt->stopped = true;
            err_set(attempt->err, ERR_NETWORK, "%s: it redirects %s",
                    url_shown(attempt->arena, attempt->request->url),
                    fresh.url ? N_("more than 10 times")
                              : N_("to an address that is neither http nor https"));
            return;
        }
        if (!check_stays_secure(http, attempt, fresh.url)) {
            attempt->stopped = true;
            return;
        }
        *attempt = fresh;
        perform(http, attempt);
    }
}

static bool is_passing_fault(const HttpAttempt *attempt) {
    static const CURLcode passing[] = {
        CURLE_COULDNT_RESOLVE_PROXY,
        CURLE_COULDNT_RESOLVE_HOST,
        CURLE_COULDNT_CONNECT,
        CURLE_OPERATION_TIMEDOUT,
        CURLE_PARTIAL_FILE,
        CURLE_GOT_NOTHING,
        CURLE_SEND_ERROR,
        CURLE_RECV_ERROR,
        CURLE_SSL_CONNECT_ERROR,
        CURLE_HTTP2,
        CURLE_HTTP2_STREAM,
    };
    long status = MAX(attempt->response->status, attempt->tunnel_status);
    if (status >= 400)
        return status == 408 || status == 429 || (status >= 500 && status != 501);
    for (size_t i = 0; i < COUNT(passing); i++)
        if (attempt->code == passing[i])
            return true;
    return false;
}

static void describe_failure(Http *http, const HttpAttempt *attempt, Err *err) {
    const char *url = url_shown(attempt->arena, attempt->request->url);
    long status = attempt->response->status;
    if (attempt->code == CURLE_PEER_FAILED_VERIFICATION) {
        const char *issuer = client_find_issuer(http, attempt->arena, attempt->response->url);
        err_set(err, ERR_NETWORK, "%s: its certificate, issued by '%s', is not trusted: %s", url,
                issuer ? issuer : "?", attempt->detail);
        err_hint(err, "if a proxy re-signs TLS here, set SSL_CERT_FILE to its CA's PEM file");
    } else if (status == 407 || attempt->tunnel_status == 407) {
        err_set(err, ERR_NETWORK,
                "%s: the proxy needs a login, or refused the one given (HTTP 407)", url);
        err_hint(err, "give it in the proxy's address: http://user:password@host:port");
    } else if (status >= 400 || attempt->code == CURLE_OK || attempt->code == CURLE_WRITE_ERROR) {
        err_set(err, ERR_NETWORK, "%s: %s (HTTP %ld)", url,
                http_not_found(attempt->response) ? N_("not found") : N_("the server refused"),
                status);
        if (http_refused_login(http, attempt->request->url, attempt->response))
            err_hint(err, "check the login for this host, in the address or in ~/.netrc; it may "
                          "have expired");
        else if (status == 401 || status == 403)
            err_hint(err, "give the login in the address (user:password@host) or in ~/.netrc");
        else
            err_hint(err, "try again later, or name another mirror with --index-url or --channel");
    } else {
        err_set(err, ERR_NETWORK, "%s: %s", url,
                attempt->detail[0] ? attempt->detail : curl_easy_strerror(attempt->code));
        err_hint(err, "check the network and the proxy, or name a mirror with --index-url and "
                      "--channel; what was downloaded is kept");
    }
}

bool http_get(Http *http, Arena *arena, const HttpRequest *request, HttpResponse *response,
              Err *err) {
    uint64_t furthest = request->resume_at ? *request->resume_at : 0;
    for (uint64_t failures = 0;; failures++) {
        HttpAttempt attempt = {
            .arena = arena, .request = request, .response = response, .err = err};
        attempt.url = request->url;
        attempt.resume_at = request->resume_at ? *request->resume_at : 0;
        perform_following(http, &attempt);
        if (attempt.stopped)
            return false;
        bool is_current = response->status == 304 && (request->etag || request->last_modified);
        if (attempt.code == CURLE_OK && (has_body(response) || is_current))
            return true;
        describe_failure(http, &attempt, err);
        bool is_proxys = attempt.code == CURLE_PEER_FAILED_VERIFICATION ||
                         response->status == 407 || attempt.tunnel_status == 407;
        if (http->options.service.explain && !is_proxys)
            http->options.service.explain(http->options.service.self, response, err);
        /* A link that keeps dropping is worth staying with for as long as the file grows. */
        if (request->resume_at && *request->resume_at > furthest) {
            furthest = *request->resume_at;
            failures = 0;
        }
        if (!is_passing_fault(&attempt) || failures >= http->options.retries)
            return false;
        uint64_t wait = MIN(FIRST_WAIT_MS << MIN(failures, 10), BACK_OFF_MAX_MS);
        wait = MAX(wait, attempt.retry_after_seconds * 1000);
        wait = MAX(wait, response->status == 429 ? response->rate_limit_seconds * 1000 : 0);
        console_status(http->console, "Retrying in %.1f s: %s", (double)wait / 1000, err->text);
        if (!os_sleep(wait, err))
            return false;
    }
}

typedef struct {
    Buf text;
    bool ranged;
} TextBody;

static void body_free(TextBody *body) { buf_free(&body->text); }

static bool restart_body(void *self, const HttpResponse *response, Err *err) {
    TextBody *body = self;
    body->text.len = 0;
    return !body->ranged || response->status == 206 ||
           err_set(err, ERR_NETWORK, "the server ignores ranges");
}

static bool add_to_body(void *self, Str bytes, Err *err) {
    TextBody *body = self;
    buf_add(&body->text, bytes);
    return body->text.len <= LIMIT_DOCUMENT_BYTES ||
           err_set(err, ERR_INPUT, "the server's answer is larger than the limit of 64 MiB");
}

bool http_get_text(Http *http, Arena *arena, HttpRequest request, HttpResponse *response, Str *out,
                   Err *err) {
    AUTO(body_free) TextBody body = {.ranged = request.range != NULL};
    request.begin = restart_body;
    request.body = (Sink){add_to_body, &body};
    request.compressed = !body.ranged;
    if (!http_get(http, arena, &request, response, err))
        return false;
    *out = (Str){str_copy(arena, buf_str(&body.text)), body.text.len};
    return true;
}
