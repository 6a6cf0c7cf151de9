#include "builder/config/channel_list.h"

#include "builder/config/defaults.h"
#include "builder/http/url.h"
#include "core/base/path.h"

/* The usual Chinese mirrors have ROOT/anaconda/pkgs and
 * ROOT/anaconda/cloud. */
#define MIRROR_FOLDER "/anaconda/"

static bool is_channel_name_char(char c) { return is_name_char(c) || c == '/'; }

/* What has a login, a port or a host is an address that lacks its scheme, and must not be sent as a
 * path to another server. */
static bool is_name(const char *channel) {
    Str first, rest;
    bool has_slash = str_cut(str_from(channel), "/", &first, &rest);
    return !url_is_path(channel) && str_all(str_from(channel), is_channel_name_char) &&
           !(has_slash && str_has(first, "."));
}

/* Without a final slash or subdir, as blogs often give it. */
static const char *tidied(Arena *arena, const char *channel) {
    Str text = str_from(channel);
    while (text.len > 1 && str_eat_end(&text, "/"))
        continue;
    for (size_t i = 0; i < PLATFORM_COUNT; i++)
        if (str_eat_end(&text, str_format(arena, "/%s", platforms[i].name)))
            return str_copy(arena, text);
    str_eat_end(&text, "/noarch");
    return str_copy(arena, text);
}

bool channel_is_anacondas(const char *channel) {
    static const char *const endings[] = {"/pkgs/main", "/pkgs/free", "/pkgs/r",
                                          "/pkgs/pro",  "/pkgs/mro",  "/pkgs/msys2"};
    for (size_t i = 0; i < COUNT(endings); i++)
        if (str_ends(str_from(channel), endings[i]))
            return true;
    return text_equal(channel, "defaults") || text_equal(channel, "nodefaults");
}

/* The last folder of an address, or NAME/label/LABEL, which mirrors keep; never its host or a
 * token. */
const char *channel_name(Arena *arena, const char *channel) {
    UrlParts parts;
    Str path = url_split(channel, &parts) ? parts.path : str_from(channel), before, name;
    if (is_name(channel) && !str_starts(path, "t/"))
        return channel;
    if (!str_cut_last(path, '/', &before, &name) || str_ends(before, "/t") || str_is(before, "t"))
        return "channel";
    Str above, owner;
    name = str_take_until(&name, "?");
    if (str_eat_end(&before, "/label") && str_cut_last(before, '/', &above, &owner))
        return str_format(arena, "%s/label/%s", url_decode(arena, owner), url_decode(arena, name));
    return url_decode(arena, name);
}

const char *channel_portable(Arena *arena, const char *channel) {
    channel = tidied(arena, channel);
    Str text = str_from(channel);
    const char *name = channel_name(arena, channel);
    bool is_public =
        str_starts(text, DEFAULT_CHANNEL_ALIAS "/") || str_has(text, MIRROR_FOLDER "cloud/");
    return is_name(channel) || is_public || text_equal(name, MAIN_CHANNEL)
               ? name
               : url_public(arena, channel);
}

/* `fallback` is the alias to use if conda's settings have none, or NULL for the default. */
static Remote remote_for(Arena *arena, const CondaConfig *config, const char *channel,
                         const char *fallback) {
    Remote remote = {.name = channel_name(arena, channel), .url = channel};
    if (!is_name(channel))
        return remote;
    const char *mirror = conda_config_entry(config, "mirrored_channels", channel);
    const char *base = conda_config_entry(config, "custom_channels", channel);
    base = base ? base : conda_config_get(config, "channel_alias");
    base = base ? base : fallback;
    remote.is_default = !mirror && !base;
    remote.url = mirror ? mirror : path_join(arena, base ? base : DEFAULT_CHANNEL_ALIAS, channel);
    return remote;
}

/* The folder of community channels on a mirror that any of `channels` points into, or NULL. */
static const char *mirror_alias(Arena *arena, const TextList *channels) {
    for (size_t i = 0; i < channels->len; i++) {
        Str root, rest;
        if (str_cut(str_from(channels->items[i]), MIRROR_FOLDER, &root, &rest) &&
            (str_starts(rest, "pkgs/") || str_starts(rest, "cloud/")))
            return str_format(arena, "%.*s" MIRROR_FOLDER "cloud", STR_ARG(root));
    }
    return NULL;
}

static TextList usable(Arena *arena, const TextList *channels) {
    TextList kept = {0};
    for (size_t i = 0; i < channels->len; i++) {
        const char *channel = tidied(arena, channels->items[i]);
        if (!channel_is_anacondas(channel))
            list_add_once(arena, &kept, channel);
    }
    return kept;
}

/* `more` are further addresses to look at, after those in conda's settings. */
static const char *find_mirror(Arena *arena, const CondaConfig *config, const TextList *more) {
    TextList listed = conda_config_list(arena, config, "channels");
    TextList defaults = conda_config_list(arena, config, "default_channels");
    list_add_all(arena, &listed, &defaults);
    list_add_all(arena, &listed, more);
    return mirror_alias(arena, &listed);
}

static Remotes from_settings(Arena *arena, const CondaConfig *config, const char *mirror,
                             const TextList *locked) {
    TextList listed = conda_config_list(arena, config, "channels");
    TextList channels = usable(arena, &listed), ordered = {0};
    bool complete = false; /* a site's own addresses may be all that can be reached */
    for (size_t i = 0; i < channels.len; i++) {
        complete = complete || (!mirror && !is_name(channels.items[i]));
        if (text_equal(channel_name(arena, channels.items[i]), MAIN_CHANNEL))
            list_add(arena, &ordered, channels.items[i]);
    }
    if (ordered.len == 0 && !complete)
        list_add(arena, &ordered, MAIN_CHANNEL);
    for (size_t i = 0; i < channels.len; i++)
        list_add_once(arena, &ordered, channels.items[i]);
    for (size_t i = 0; i < locked->len && !complete; i++)
        if (locked->items[i][0] && is_name(locked->items[i]))
            list_add_once(arena, &ordered, locked->items[i]);
    Remotes remotes = {0};
    for (size_t i = 0; i < ordered.len; i++) {
        VEC_PUSH(arena, &remotes, remote_for(arena, config, ordered.items[i], mirror));
        remotes.items[i].optional = i > 0;
    }
    return remotes;
}

static const Remote *find_named(const Remotes *remotes, const char *name) {
    for (size_t i = 0; i < remotes->len; i++)
        if (text_equal(remotes->items[i].name, name))
            return &remotes->items[i];
    return NULL;
}

/* Such a file was written elsewhere, so its names lead to this machine's addresses for them. As in
 * conda, this machine's channels follow, unless it says "nodefaults". */
static Remotes from_conda_file(Arena *arena, const CondaConfig *config,
                               const Addresses *addresses) {
    const TextList *chosen = &addresses->channels;
    TextList listed = usable(arena, &addresses->listed_channels);
    const char *mirror = find_mirror(arena, config, chosen);
    Remotes own = from_settings(arena, config, mirror, &(TextList){0}), remotes = {0};
    TextList channels = usable(arena, chosen);
    bool adds_own = !list_has(chosen, "nodefaults") || channels.len + 1 < chosen->len;
    for (size_t i = 0; i < channels.len; i++) {
        const Remote *same = find_named(&own, channels.items[i]);
        if (!same && text_equal(channels.items[i], MAIN_CHANNEL))
            adds_own = true;
        else
            VEC_PUSH(arena, &remotes,
                     same ? *same : remote_for(arena, config, channels.items[i], mirror));
    }
    for (size_t i = 0; i < listed.len; i++) {
        Remote remote = {
            .name = channel_name(arena, listed.items[i]), .url = listed.items[i], .optional = true};
        if (!text_equal(remote.name, MAIN_CHANNEL) && !find_named(&own, remote.name) &&
            !find_named(&remotes, remote.name))
            VEC_PUSH(arena, &remotes, remote);
    }
    for (size_t i = 0; i < own.len && (adds_own || channels.len == 0); i++)
        if (!find_named(&remotes, own.items[i].name))
            VEC_PUSH(arena, &remotes, own.items[i]);
    return remotes;
}

Remotes channel_list(Arena *arena, const CondaConfig *config, const Addresses *chosen,
                     const TextList *locked) {
    Remotes remotes = {0};
    if (chosen->channels_from_conda_file)
        return from_conda_file(arena, config, chosen);
    for (size_t i = 0; i < chosen->channels.len; i++) {
        const char *channel = tidied(arena, chosen->channels.items[i]);
        if (!is_name(channel) || !channel_is_anacondas(channel))
            VEC_PUSH(arena, &remotes, remote_for(arena, config, channel, NULL));
    }
    if (remotes.len > 0)
        return remotes;
    return from_settings(arena, config, find_mirror(arena, config, &(TextList){0}), locked);
}
