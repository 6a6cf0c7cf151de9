#include "builder/http/http_client.h"

#include "builder/http/netrc.h"
#include "builder/http/url.h"
#include "core/base/limits.h"
#include "core/os/file.h"
#include "core/os/network.h"
#include "core/os/process.h"

static void http_free(void *object) {
    Http *http = object;
    for (size_t i = 0; i < http->idle.len; i++)
        curl_easy_cleanup(http->idle.items[i]);
    arena_free(&http->arena);
    curl_global_cleanup();
}

/* pip, conda and curl each have a setting of their own, so all that are set are trusted. */
static bool load_authorities(Http *http, Err *err) {
    AUTO(buf_free) Buf bundle = {0};
    TextList folders = {0};
    /* The libcurl of a release is for every system, so it knows the place of none. */
    if (!curl_version_info(CURLVERSION_NOW)->cainfo)
        buf_add(&bundle, os_certificates(&http->arena));
    for (size_t i = 0; i < http->options.ca_paths.len; i++) {
        const char *path = http->options.ca_paths.items[i];
        Str text;
        if (os_stat(path).kind == OS_DIRECTORY) {
            list_add(&http->arena, &folders, path);
            continue;
        }
        if (!os_read_file(&http->arena, path, LIMIT_DOCUMENT_BYTES, &text, err))
            return false;
        if (!str_has(text, "CERTIFICATE-----"))
            return err_set(err, ERR_INPUT, "the CA file '%s' holds no PEM certificate", path);
        http->last_ca_file = path;
        buf_add(&bundle, text);
        buf_add_char(&bundle, '\n');
    }
    http->ca_bundle = (Str){str_copy(&http->arena, buf_str(&bundle)), bundle.len};
    http->ca_folders =
        folders.len ? list_join(&http->arena, &folders, os_is_windows() ? ";" : ":") : NULL;
    return true;
}

bool http_new(Arena *arena, const HttpOptions *options, Console *console, Http **out, Err *err) {
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return err_set(err, ERR_OTHER, "the download library, curl, could not start");
    Http *http = ARENA_NEW(arena, Http, 1);
    *http = (Http){.options = *options, .console = console, .mutex = os_mutex_new(arena)};
    arena_defer(arena, http_free, http);
    *out = http;
    return load_authorities(http, err);
}

static bool names_host(const TextList *hosts, const UrlParts *url) {
    Str host, port;
    str_cut_last(url->host_port, ':', &host, &port);
    for (size_t i = 0; i < hosts->len; i++)
        if (str_is_any_case(url->host_port, hosts->items[i]) ||
            str_is_any_case(host, hosts->items[i]))
            return true;
    return false;
}

static bool is_verified(const HttpOptions *options, const UrlParts *url) {
    return !options->skip_verification && !names_host(&options->unverified_hosts, url);
}

bool client_trusts_host(const Http *http, const char *url) {
    UrlParts parts;
    return url_split(url, &parts) &&
           (!is_verified(&http->options, &parts) || names_host(&http->options.plain_hosts, &parts));
}

static void set_verification(CURL *curl, bool verify) {
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, verify ? 1L : 0L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, verify ? 2L : 0L);
}

static void set_tls(const Http *http, CURL *curl, const UrlParts *url) {
    struct curl_blob bundle = {(void *)http->ca_bundle.ptr, http->ca_bundle.len, CURL_BLOB_NOCOPY};
    if (bundle.len > 0) {
        /* libcurl's GnuTLS flavour takes only a file. */
        if (curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB, &bundle) != CURLE_OK)
            curl_easy_setopt(curl, CURLOPT_CAINFO, http->last_ca_file);
        if (curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO_BLOB, &bundle) != CURLE_OK)
            curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, http->last_ca_file);
    }
    if (http->ca_folders) {
        curl_easy_setopt(curl, CURLOPT_CAPATH, http->ca_folders);
        curl_easy_setopt(curl, CURLOPT_PROXY_CAPATH, http->ca_folders);
    }
    curl_easy_setopt(curl, CURLOPT_SSLCERT, http->options.client_cert);
    curl_easy_setopt(curl, CURLOPT_SSLKEY, http->options.client_key);
    set_verification(curl, is_verified(&http->options, url));
}

/* An index's files often lie outside its path, so a login holds for the whole origin. */
static const Credential *find_credential(const Http *http, const char *url) {
    const Credential *found = NULL;
    for (size_t i = 0; i < http->options.credentials.len; i++) {
        const Credential *credential = &http->options.credentials.items[i];
        if (url_same_origin(url, credential->url) &&
            (!found || str_starts(str_from(url), credential->url)))
            found = credential;
    }
    return found;
}

bool http_has_login(const Http *http, const char *url) {
    UrlParts parts;
    return url_split(url, &parts) &&
           (parts.user_info.len > 0 || find_credential(http, url) || netrc_has_login(url));
}

bool http_refused_login(const Http *http, const char *url, const HttpResponse *response) {
    return (response->status == 401 || response->status == 403) &&
           (http_has_login(http, url) || url_has_token(url) ||
            (response->url && http_has_login(http, response->url)));
}

static void set_login(const Http *http, CURL *curl, const char *url) {
    const Credential *found = find_credential(http, url);
    if (found) {
        curl_easy_setopt(curl, CURLOPT_USERNAME, found->user);
        curl_easy_setopt(curl, CURLOPT_PASSWORD, found->password);
    } else {
        curl_easy_setopt(curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
        AUTO(arena_free) Arena scratch = {0};
        curl_easy_setopt(curl, CURLOPT_NETRC_FILE, netrc_path(&scratch));
    }
}

/* In the order in which Python's requests tries them. NULL leaves it to the usual variables. */
static const char *proxy_for(const HttpOptions *options, const UrlParts *url) {
    AUTO(arena_free) Arena scratch = {0};
    Str host, port, schemes[] = {url->scheme, STR("all")};
    if (!str_cut_last(url->host_port, ':', &host, &port) || !str_all(port, is_digit))
        host = url->host_port;
    for (size_t i = 0; options->proxy_rules.len > 0 && i < COUNT(schemes); i++) {
        const char *keys[] = {
            str_format(&scratch, "%.*s://%.*s", STR_ARG(schemes[i]), STR_ARG(url->host_port)),
            str_format(&scratch, "%.*s://%.*s", STR_ARG(schemes[i]), STR_ARG(host)),
            str_copy(&scratch, schemes[i])};
        for (size_t k = 0; k < COUNT(keys); k++)
            for (size_t rule = 0; rule < options->proxy_rules.len; rule++)
                if (str_is_any_case(str_from(options->proxy_rules.items[rule].key), keys[k]))
                    return options->proxy_rules.items[rule].proxy;
    }
    return str_is_any_case(url->scheme, "https") ? options->https_proxy : options->http_proxy;
}

/* As with pip, the system's proxy counts only where no variable names one. */
static void set_proxy(const HttpOptions *options, CURL *curl, const UrlParts *url) {
    AUTO(arena_free) Arena scratch = {0};
    const char *proxy = proxy_for(options, url);
    if (!proxy && !os_env("http_proxy") && !os_env("https_proxy") && !os_env("all_proxy"))
        proxy = os_proxy_for(&scratch, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, proxy);
}

static CURL *take_idle(Http *http) {
    AUTO(os_unlock) OsMutex *held = os_lock(http->mutex);
    return http->idle.len ? http->idle.items[--http->idle.len] : memory_check(curl_easy_init());
}

CURL *client_take(Http *http, const char *url) {
    const HttpOptions *options = &http->options;
    CURL *curl = take_idle(http);
    UrlParts parts;
    url_split(url, &parts);
    long seconds = (long)MAX(options->timeout_seconds, 1); /* to libcurl, zero is no limit */
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "gapcrate/" GAPCRATE_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)(256 * KIB));
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, seconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, seconds);
    set_proxy(options, curl, &parts);
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https,file");
    set_tls(http, curl, &parts);
    set_login(http, curl, url);
    return curl;
}

void client_give_back(Http *http, CURL *curl) {
    curl_easy_reset(curl);
    AUTO(os_unlock) OsMutex *held = os_lock(http->mutex);
    VEC_PUSH(&http->arena, &http->idle, curl);
}

const char *client_find_issuer(Http *http, Arena *arena, const char *url) {
    CURL *curl = client_take(http, url);
    struct curl_certinfo *chain = NULL;
    const char *issuer = NULL;
    set_verification(curl, false);
    curl_easy_setopt(curl, CURLOPT_SSLCERT, NULL);
    curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(curl, CURLOPT_CERTINFO, 1L);
    if (curl_easy_perform(curl) == CURLE_OK &&
        curl_easy_getinfo(curl, CURLINFO_CERTINFO, &chain) == CURLE_OK && chain->num_of_certs > 0) {
        for (const struct curl_slist *field = chain->certinfo[0]; field; field = field->next) {
            Str text = str_from(field->data);
            if (str_eat(&text, "Issuer:"))
                issuer = str_copy(arena, text);
        }
    }
    curl_easy_cleanup(curl); /* its connection was not verified, so it must not be used again */
    return issuer;
}
