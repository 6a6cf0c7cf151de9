#include "builder/config/network.h"

#include "builder/config/channel_list.h"
#include "builder/config/defaults.h"
#include "builder/config/options.h"
#include "builder/http/url.h"
#include "core/base/path.h"
#include "core/catalog/family.h"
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

/* PyTorch's own indexes, and their mirrors, end in the label of their wheels. */
static bool mark_index_of_builds(const json_t *newer_catalog, Remote *index, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *label = path_name(index->url);
    Family pytorch;
    index->is_of_builds = text_equal(label, "cpu");
    if (!cuda_of_label(&scratch, str_from(label)))
        return true;
    if (!family_load(&scratch, newer_catalog, FAMILY_PYTORCH, &pytorch, err))
        return false;
    for (size_t i = 0; i < pytorch.releases.len; i++)
        for (size_t k = 0; k < pytorch.releases.items[i].builds.len; k++)
            index->is_of_builds |=
                text_equal(pytorch.releases.items[i].builds.items[k].label, label);
    return true;
}

static const char *origin_of(const Addresses *chosen, const char *address, const char *option) {
    const char *origin = map_get(&chosen->origin_by_index, str_from(address));
    return origin ? origin : option;
}

/* The first index that has a project wins, so a private one must come before the public one. */
static Remotes list_indexes(Arena *arena, const Addresses *chosen, const PipConfig *config) {
    bool has_own = chosen->extra_index_urls.len > 0;
    TextList extras =
        has_own ? chosen->extra_index_urls : pip_config_list(arena, config, "extra-index-url");
    const char *setting =
        has_own ? "--extra-index-url" : pip_config_origin(arena, config, "extra-index-url");
    const char *main = chosen->index_url ? chosen->index_url : pip_config_get(config, "index-url");
    Remotes indexes = {0};
    for (size_t i = 0; i < extras.len; i++)
        VEC_PUSH(arena, &indexes,
                 (Remote){.name = str_format(arena, "extra-index-%zu", i + 1),
                          .typed = extras.items[i],
                          .origin = origin_of(chosen, extras.items[i], setting),
                          .optional = true});
    if (main || DEFAULT_INDEX_URL[0])
        VEC_PUSH(arena, &indexes,
                 (Remote){.name = SOURCE_MAIN_INDEX,
                          .typed = main ? main : DEFAULT_INDEX_URL,
                          .origin = chosen->index_url
                                        ? origin_of(chosen, main, "--index-url")
                                        : pip_config_origin(arena, config, "index-url"),
                          .is_default = !main});
    for (size_t i = 0; i < indexes.len && chosen->strategy == INDEXES_FIRST_MATCH; i++)
        indexes.items[i].priority = i;
    for (size_t i = 0; i < chosen->later_index_urls.len; i++)
        VEC_PUSH(arena, &indexes,
                 (Remote){.name = str_format(arena, "extra-index-%zu", extras.len + i + 1),
                          .typed = chosen->later_index_urls.items[i],
                          .origin = origin_of(chosen, chosen->later_index_urls.items[i], NULL),
                          .priority = extras.len + i + 1,
                          .optional = true});
    return indexes;
}

static Remotes list_pinned_indexes(Arena *arena, const Addresses *chosen, size_t first_number) {
    Remotes indexes = {0};
    for (size_t i = 0; i < chosen->pinned_indexes.len; i++)
        VEC_PUSH(arena, &indexes,
                 (Remote){.name = str_format(arena, "extra-index-%zu", first_number + i),
                          .typed = chosen->pinned_indexes.items[i],
                          .origin = origin_of(chosen, chosen->pinned_indexes.items[i], NULL)});
    return indexes;
}

static bool complete_indexes(Arena *arena, const Addresses *chosen, const json_t *newer_catalog,
                             HttpOptions *options, Remotes *indexes, Err *err) {
    for (Remote *index = indexes->items; index != VEC_END(indexes); index++) {
        if (!clean_address(arena, index->typed, options, &index->url, err))
            return err_wrap(err, "the Python index of %s",
                            index->origin ? index->origin : N_("this gapcrate"));
        index->is_flat = list_has(&chosen->flat_indexes, index->typed);
        if (!mark_index_of_builds(newer_catalog, index, err))
            return false;
    }
    return true;
}

static bool configure_indexes(Arena *arena, const Addresses *chosen, const json_t *newer_catalog,
                              Console *console, Network *network, Err *err) {
    PipConfig config;
    HttpOptions options;
    if (!pip_config_load(arena, &config, err) || !options_from_pip(arena, &config, &options, err))
        return false;
    if (!configure_find_links(arena, chosen, &config, &options, network, err))
        return false;
    list_add_all(arena, &options.unverified_hosts, &chosen->trusted_hosts);
    network->trusted_hosts = options.unverified_hosts;
    network->strategy = chosen->strategy;
    network->no_index =
        chosen->no_index || (!chosen->index_url && pip_config_is_on(&config, "no-index"));
    if (!network->no_index) {
        network->indexes.remotes = list_indexes(arena, chosen, &config);
        network->pinned_indexes =
            list_pinned_indexes(arena, chosen, MAX(network->indexes.remotes.len, 1));
    }
    if (!complete_indexes(arena, chosen, newer_catalog, &options, &network->indexes.remotes, err) ||
        !complete_indexes(arena, chosen, newer_catalog, &options, &network->pinned_indexes, err))
        return false;
    for (size_t i = 0; i < chosen->login_urls.len; i++) {
        const char *bare = NULL;
        if (!clean_address(arena, chosen->login_urls.items[i], &options, &bare, err))
            return err_wrap(err, "an index of the project");
    }
    const char *mirror = chosen->nvidia_url ? chosen->nvidia_url : os_env("GAPCRATE_NVIDIA_URL");
    if (mirror && !clean_address(arena, mirror, &options, &network->nvidia_mirror, err))
        return err_wrap(err, "the mirror of NVIDIA's files");
    return http_new(arena, &options, console, &network->indexes.http, err);
}

static bool clean_channel(Arena *arena, HttpOptions *options, Remote *channel, Err *err) {
    Str before, name;
    if (str_cut(str_from(channel->url), "${", &before, &name) ||
        str_cut(str_from(channel->url), "/t/$", &before, &name)) {
        name = str_take_until(&name, "}/");
        err_set(err, ERR_INPUT, "the variable %.*s is not set", STR_ARG(name));
        return err_hint(err, "export it before running gapcrate");
    }
    return clean_address(arena, channel->url, options, &channel->url, err) &&
           (!channel->fallback_url ||
            clean_address(arena, channel->fallback_url, options, &channel->fallback_url, err));
}

static ChannelPriority priority_of(const CondaConfig *config) {
    Str setting = str_from(conda_config_get(config, "channel_priority"));
    if (str_is_any_case(setting, "strict"))
        return PRIORITY_STRICT;
    return str_is_any_case(setting, "disabled") || str_is_any_case(setting, "false")
               ? PRIORITY_DISABLED
               : PRIORITY_FLEXIBLE;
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
    ChannelPriority priority =
        chosen->channel_priority ? chosen->channel_priority : priority_of(&config);
    network->has_strict_priority = priority == PRIORITY_STRICT;
    for (size_t i = 0; i < channels.len; i++) {
        if (!clean_channel(arena, &options, &channels.items[i], err) ||
            !channel_check_allowed(arena, &config, &channels.items[i], err))
            return err_wrap(err, "the conda channel %s", channels.items[i].name);
        channels.items[i].priority = priority == PRIORITY_DISABLED ? 0 : i;
    }
    network->channels.remotes = channels;
    return http_new(arena, &options, console, &network->channels.http, err);
}

bool network_configure(Arena *arena, const Addresses *chosen, const TextList *locked_channels,
                       const json_t *newer_catalog, Console *console, Network *network, Err *err) {
    return configure_indexes(arena, chosen, newer_catalog, console, network, err) &&
           configure_channels(arena, chosen, locked_channels, console, network, err);
}

bool network_plain_options(Arena *arena, TextList *urls, HttpOptions *out, Err *err) {
    PipConfig config;
    if (!pip_config_load(arena, &config, err) || !options_from_pip(arena, &config, out, err))
        return false;
    for (size_t i = 0; i < urls->len; i++)
        if (!clean_address(arena, urls->items[i], out, &urls->items[i], err))
            return false;
    return true;
}

bool network_plain_http(Arena *arena, TextList *urls, Console *console, Http **out, Err *err) {
    HttpOptions options;
    return network_plain_options(arena, urls, &options, err) &&
           http_new(arena, &options, console, out, err);
}

const char *registry_shown(Arena *arena, const Registry *registry) {
    TextList urls = {0};
    for (size_t i = 0; i < registry->remotes.len; i++)
        list_add(arena, &urls, url_shown(arena, registry->remotes.items[i].url));
    return urls.len ? list_join(arena, &urls, ", ") : N_("no index");
}

const char *index_shown(Arena *arena, const Remote *index) {
    const char *url = url_shown(arena, index->url);
    return index->origin ? msg_format(arena, "%s (from %s)", url, index->origin) : url;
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
