#include "builder/config/options.h"

#include "builder/http/url.h"
#include "core/os/dir.h"
#include "core/os/process.h"

#define DEFAULT_TIMEOUT_SECONDS 60
#define DEFAULT_RETRIES 5
#define NUMBER_MAX 100000

static bool read_number(const char *text, const char *setting, uint64_t *out, Err *err) {
    Str whole, fraction;
    str_cut(str_from(text), ".", &whole, &fraction);
    if (text && !(str_to_u64(whole, out) && str_all(fraction, is_digit)))
        return err_set(err, ERR_INPUT, "%s is '%s', which is not a number", setting, text);
    *out = MIN(*out, NUMBER_MAX);
    return true;
}

static bool add_authority(Arena *arena, HttpOptions *options, const char *path, const char *setting,
                          Err *err) {
    if (!path)
        return true;
    path = os_absolute_path(arena, path);
    if (os_stat(path).kind == OS_MISSING) {
        err_set(err, ERR_INPUT, "%s names '%s', which does not exist", setting, path);
        return err_hint(err, "correct that setting, or remove it");
    }
    list_add_once(arena, &options->ca_paths, path);
    return true;
}

static bool start_options(Arena *arena, HttpOptions *options, Err *err) {
    static const char *const variables[] = {"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
                                            "SSL_CERT_FILE"};
    *options =
        (HttpOptions){.timeout_seconds = DEFAULT_TIMEOUT_SECONDS, .retries = DEFAULT_RETRIES};
    for (size_t i = 0; i < COUNT(variables); i++)
        if (!add_authority(arena, options, os_env(variables[i]), variables[i], err))
            return false;
    for (Str rest = str_from(os_env("SSL_CERT_DIR")), dir; str_next_word(&rest, ":", &dir);)
        if (!add_authority(arena, options, str_copy(arena, dir), "SSL_CERT_DIR", err))
            return false;
    /* pip and conda read this spelling too; libcurl does not. */
    if (!os_env("http_proxy"))
        options->http_proxy = os_env("HTTP_PROXY");
    return true;
}

/* libcurl would print a malformed address, password and all. */
static bool check_proxies(const HttpOptions *options, const char *setting, Err *err) {
    const char *const proxies[][2] = {
        {"http_proxy", os_env("http_proxy")},   {"HTTP_PROXY", os_env("HTTP_PROXY")},
        {"https_proxy", os_env("https_proxy")}, {"HTTPS_PROXY", os_env("HTTPS_PROXY")},
        {"all_proxy", os_env("all_proxy")},     {"ALL_PROXY", os_env("ALL_PROXY")},
        {setting, options->http_proxy},         {setting, options->https_proxy}};
    for (size_t i = 0; i < COUNT(proxies); i++) {
        if (proxies[i][1] && !url_valid_proxy(proxies[i][1])) {
            err_set(err, ERR_INPUT, "%s is not a valid proxy address", proxies[i][0]);
            return err_hint(err,
                            "write http://user:password@host:port, and percent-encode @ / ? # and "
                            "spaces in the password: @ is %%40");
        }
    }
    return true;
}

bool options_from_pip(Arena *arena, const PipConfig *config, HttpOptions *options, Err *err) {
    const char *timeout = pip_config_get(config, "timeout");
    const char *proxy = pip_config_get(config, "proxy");
    if (!start_options(arena, options, err))
        return false;
    if (proxy)
        options->http_proxy = options->https_proxy = proxy;
    options->client_cert = pip_config_get(config, "client-cert");
    options->unverified_hosts = pip_config_list(arena, config, "trusted-host");
    return check_proxies(options, "pip's proxy", err) &&
           add_authority(arena, options, pip_config_get(config, "cert"), "pip's cert", err) &&
           read_number(timeout ? timeout : pip_config_get(config, "default-timeout"),
                       "pip's timeout", &options->timeout_seconds, err) &&
           read_number(pip_config_get(config, "retries"), "pip's retries", &options->retries, err);
}

static bool is_any_of(const char *text, const char *words) {
    for (Str rest = str_from(words), word; str_next_word(&rest, " ", &word);)
        if (str_is_any_case(word, text))
            return true;
    return false;
}

bool options_from_conda(Arena *arena, const CondaConfig *config, HttpOptions *options, Err *err) {
    const char *verify = conda_config_get(config, "ssl_verify");
    const char *http_proxy = conda_config_entry(config, "proxy_servers", "http");
    if (!start_options(arena, options, err))
        return false;
    options->http_proxy = http_proxy ? http_proxy : options->http_proxy;
    options->https_proxy = conda_config_entry(config, "proxy_servers", "https");
    options->client_cert = conda_config_get(config, "client_ssl_cert");
    options->client_key = conda_config_get(config, "client_ssl_cert_key");
    options->skip_verification = verify && is_any_of(verify, "false no off 0 <false>");
    bool names_file =
        verify && !options->skip_verification && !is_any_of(verify, "true yes on 1 truststore");
    return check_proxies(options, "conda's proxy_servers", err) &&
           add_authority(arena, options, names_file ? verify : NULL, "conda's ssl_verify", err) &&
           read_number(conda_config_get(config, "remote_read_timeout_secs"),
                       "conda's remote_read_timeout_secs", &options->timeout_seconds, err) &&
           read_number(conda_config_get(config, "remote_max_retries"), "conda's remote_max_retries",
                       &options->retries, err);
}
