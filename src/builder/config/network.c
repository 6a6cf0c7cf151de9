#include "builder/config/network.h"

#include "builder/config/channel_list.h"
#include "builder/config/defaults.h"
#include "builder/config/options.h"
#include "builder/http/url.h"
#include "core/model/lock.h"
#include "core/os/dir.h"
#include "core/os/process.h"

/* Moves any login out of the address, so that no later message can show it. */
static bool clean_address(Arena *arena, const char *address, HttpOptions *options, const char **url,
                          Err *err) {
    UrlParts parts;
    Str user, password;
    if (url_is_path(address))
        address = url_from_path(arena, os_absolute_path(arena, address));
    bool web = url_split(address, &parts) && url_is_web(&parts);
    web = web && !strchr(address, ' '); /* most likely a comment after a setting */
    const char *bare = url_without_user(arena, address);
    Str clean = str_from(web || url_is_file(address) ? url_resolve(arena, bare, bare) : NULL);
    if (clean.len == 0) {
        err_set(err, ERR_INPUT, "'%s' is not a valid address", url_shown(arena, address));
        return err_hint(err, "start it with https://, http://, file:// or, for a folder, ./ and "
                             "percent-encode special characters in a password");
    }
    while (str_eat_end(&clean, "/"))
        continue;
    *url = str_copy(arena, clean);
    str_cut(parts.user_info, ":", &user, &password);
    if (parts.user_info.len > 0)
        VEC_PUSH(arena, &options->credentials,
                 (Credential){.url = *url,
                              .user = url_decode(arena, user),
                              .password = url_decode(arena, password)});
    return true;
}

static bool configure_find_links(Arena *arena, const Addresses *chosen, const PipConfig *config,
                                 HttpOptions *options, Network *network, Err *err) {
    TextList addresses = pip_config_list(arena, config, "find-links");
    size_t from_settings = addresses.len;
    list_add_all(arena, &addresses, &chosen->find_links);
    for (size_t i = 0; i < addresses.len; i++) {
        const char *address = addresses.items[i];
        Remote remote = {.name = SOURCE_FIND_LINKS, .optional = i < from_settings};
        if (!str_has(str_from(address), "://"))
            address = os_absolute_path(arena, address);
        if (!clean_address(arena, address, options, &remote.url, err))
            return err_wrap(err, "find-links");
        if (str_ends(str_from(address), "/")) /* its links are relative to that */
            remote.url = str_format(arena, "%s/", remote.url);
        VEC_PUSH(arena, &network->find_links, remote);
    }
    return true;
}

static bool configure_indexes(Arena *arena, const Addresses *chosen, Console *console,
                              Network *network, Err *err) {
    PipConfig config;
    HttpOptions options;
    TextList addresses = {0};
    if (!pip_config_load(arena, &config, err) || !options_from_pip(arena, &config, &options, err) ||
        !configure_find_links(arena, chosen, &config, &options, network, err))
        return false;
    list_add_all(arena, &options.unverified_hosts, &chosen->trusted_hosts);
    network->trusted_hosts = options.unverified_hosts;
    network->no_index =
        chosen->no_index || (!chosen->index_url && pip_config_is_on(&config, "no-index"));
    /* The first index that has a project wins, so a private one must come before the public one. */
    list_add_all(arena, &addresses, &chosen->extra_index_urls);
    if (addresses.len == 0)
        addresses = pip_config_list(arena, &config, "extra-index-url");
    const char *main = chosen->index_url ? chosen->index_url : pip_config_get(&config, "index-url");
    if (main || DEFAULT_INDEX_URL[0])
        list_add(arena, &addresses, main ? main : DEFAULT_INDEX_URL);
    for (size_t i = 0; i < addresses.len && !network->no_index; i++) {
        bool last = i + 1 == addresses.len;
        Remote remote = {.name =
                             last ? SOURCE_MAIN_INDEX : str_format(arena, "extra-index-%zu", i + 1),
                         .optional = !last,
                         .is_default = last && !main};
        if (!clean_address(arena, addresses.items[i], &options, &remote.url, err))
            return err_wrap(err, "the Python index");
        VEC_PUSH(arena, &network->indexes.remotes, remote);
    }
    const char *mirror = chosen->nvidia_url ? chosen->nvidia_url : os_env("GAPCRATE_NVIDIA_URL");
    if (mirror && !clean_address(arena, mirror, &options, &network->nvidia_mirror, err))
        return err_wrap(err, "the mirror of NVIDIA's files");
    return http_new(arena, &options, console, &network->indexes.http, err);
}

static bool configure_channels(Arena *arena, const Addresses *chosen, const TextList *locked,
                               Console *console, Network *network, Err *err) {
    CondaConfig config;
    HttpOptions options;
    if (!conda_config_load(arena, &config, err) ||
        !options_from_conda(arena, &config, &options, err))
        return false;
    options.plain_hosts = network->trusted_hosts;
    Remotes channels = channel_list(arena, &config, chosen, locked);
    for (size_t i = 0; i < channels.len; i++)
        if (!clean_address(arena, channels.items[i].url, &options, &channels.items[i].url, err))
            return err_wrap(err, "the conda channel");
    network->channels.remotes = channels;
    return http_new(arena, &options, console, &network->channels.http, err);
}

bool network_configure(Arena *arena, const Addresses *chosen, const TextList *locked_channels,
                       Console *console, Network *network, Err *err) {
    return configure_indexes(arena, chosen, console, network, err) &&
           configure_channels(arena, chosen, locked_channels, console, network, err);
}

bool network_plain_http(Arena *arena, TextList *urls, Console *console, Http **out, Err *err) {
    PipConfig config;
    HttpOptions options;
    if (!pip_config_load(arena, &config, err) || !options_from_pip(arena, &config, &options, err))
        return false;
    for (size_t i = 0; i < urls->len; i++)
        if (!clean_address(arena, urls->items[i], &options, &urls->items[i], err))
            return false;
    return http_new(arena, &options, console, out, err);
}

const char *registry_shown(Arena *arena, const Registry *registry) {
    TextList urls = {0};
    for (size_t i = 0; i < registry->remotes.len; i++)
        list_add(arena, &urls, url_shown(arena, registry->remotes.items[i].url));
    return urls.len ? list_join(arena, &urls, ", ") : "no index";
}

TextList nvidia_urls(Arena *arena, const Network *network, const char *url) {
    const char *mirror = network->nvidia_mirror;
    TextList urls = {0};
    UrlParts parts;
    if (!mirror || !url_split(url, &parts)) {
        list_add(arena, &urls, url);
        return urls;
    }
    /* A copy of NVIDIA's tree, or a plain folder of files. */
    list_add(arena, &urls, str_format(arena, "%s%.*s", mirror, STR_ARG(parts.path)));
    list_add_once(arena, &urls, url_child(arena, mirror, url_file_name(arena, url)));
    return urls;
}
