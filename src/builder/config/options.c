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
    TextList folders = os_folder_list(arena, "SSL_CERT_DIR");
    for (size_t i = 0; i < folders.len; i++)
        if (!add_authority(arena, options, folders.items[i], "SSL_CERT_DIR", err))
            return false;
    /* pip and conda read this spelling too; libcurl does not. */
    if (!os_env("http_proxy"))
        options->http_proxy = os_env("HTTP_PROXY");
    return true;
}

/* libcurl would print a malformed address, password and all. */
static bool check_proxy(const char *proxy, const char *setting, Err *err) {
    if (str_from(proxy).len == 0 || url_valid_proxy(proxy))
        return true;
    err_set(err, ERR_INPUT, "%s is not a valid proxy address", setting);
    return err_hint(err, "write http://user:password@host:port, and percent-encode @ / ? # and "
                         "spaces in the password: @ is %%40");
}

static bool check_proxies(const HttpOptions *options, const char *setting, Err *err) {
    const char *const proxies[][2] = {
        {"http_proxy", os_env("http_proxy")},   {"HTTP_PROXY", os_env("HTTP_PROXY")},
        {"https_proxy", os_env("https_proxy")}, {"HTTPS_PROXY", os_env("HTTPS_PROXY")},
        {"all_proxy", os_env("all_proxy")},     {"ALL_PROXY", os_env("ALL_PROXY")},
        {setting, options->http_proxy},         {setting, options->https_proxy}};
    for (size_t i = 0; i < COUNT(proxies); i++)
        if (!check_proxy(proxies[i][1], proxies[i][0], err))
            return false;
    for (size_t i = 0; i < options->proxy_rules.len; i++)
        if (!check_proxy(options->proxy_rules.items[i].proxy, setting, err))
            return false;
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
    return check_proxies(options, N_("pip's proxy"), err) &&
           add_authority(arena, options, pip_config_get(config, "cert"), N_("pip's cert"), err) &&
           read_number(timeout ? timeout : pip_config_get(config, "default-timeout"),
                       N_("pip's timeout"), &options->timeout_seconds, err) &&
           read_number(pip_config_get(config, "retries"), N_("pip's retries"), &options->retries,
                       err);
}

static bool is_any_of(const char *text, const char *words) {
    for (Str rest = str_from(words), word; str_next_word(&rest, " ", &word);)
        if (str_is_any_case(word, text))
            return true;
    return false;
}

/* A key with no value, or with "false", means no proxy. */
static void add_proxy_rules(Arena *arena, const CondaConfig *config, HttpOptions *options) {
    for (size_t i = 0; i < config->files.len; i++) {
        const ConfigNode *servers = config_get(config->files.items[i], "proxy_servers");
        for (size_t k = 0; k < config_key_count(servers); k++) {
            ConfigItem item = servers->children.items[k];
            Str key = str_from(item.key->text);
            const char *proxy = conda_expand_variables(arena, item.value->text);
            str_eat_end(&key, "/");
            VEC_PUSH(arena, &options->proxy_rules,
                     (ProxyRule){.key = str_copy(arena, key),
                                 .proxy = proxy && !is_any_of(proxy, "false none") ? proxy : ""});
        }
    }
}

bool options_from_conda(Arena *arena, const CondaConfig *config, HttpOptions *options, Err *err) {
    const char *verify = conda_config_get(config, "ssl_verify");
    if (!start_options(arena, options, err))
        return false;
    add_proxy_rules(arena, config, options);
    options->client_cert = conda_config_get(config, "client_ssl_cert");
    options->client_key = conda_config_get(config, "client_ssl_cert_key");
    options->skip_verification = verify && is_any_of(verify, "false no off 0 <false>");
    bool names_file =
        verify && !options->skip_verification && !is_any_of(verify, "true yes on 1 truststore");
    return check_proxies(options, N_("conda's proxy_servers"), err) &&
           add_authority(arena, options, names_file ? verify : NULL, N_("conda's ssl_verify"),
                         err) &&
           read_number(conda_config_get(config, "remote_read_timeout_secs"),
                       N_("conda's remote_read_timeout_secs"), &options->timeout_seconds, err) &&
           read_number(conda_config_get(config, "remote_max_retries"),
                       N_("conda's remote_max_retries"), &options->retries, err);
}
