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

const char *channel_tidy(Arena *arena, const char *channel) {
    Str text = str_from(conda_expand_variables(arena, channel));
    while (text.len > 1 && str_eat_end(&text, "/"))
        continue;
    for (size_t i = 0; i < PLATFORM_COUNT; i++)
        if (str_eat_end(&text, str_format(arena, "/%s", platforms[i].name)))
            return str_copy(arena, text);
    str_eat_end(&text, "/noarch");
    str_eat_end(&text, "/label/main");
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
    channel = channel_tidy(arena, channel);
    Str text = str_from(channel);
    const char *name = channel_name(arena, channel);
    bool is_public =
        str_starts(text, DEFAULT_CHANNEL_ALIAS "/") || str_has(text, MIRROR_FOLDER "cloud/");
    return is_name(channel) || is_public || text_equal(name, MAIN_CHANNEL)
               ? name
               : url_public(arena, channel);
}

static const char *first_of(TextList values) { return values.len > 0 ? values.items[0] : NULL; }

/* An entry of custom_channels also covers the labels of its channel. */
static const char *custom_base(Arena *arena, const CondaConfig *config, const char *channel) {
    const char *base = NULL;
    Str name = str_from(channel), dropped;
    do
        base = first_of(conda_config_entry(config, "custom_channels", str_copy(arena, name)));
    while (!base && str_cut_last(name, '/', &name, &dropped));
    return base;
}

/* `guess` is the alias to try first if conda's settings have none, or NULL. */
static Remote remote_for(Arena *arena, const CondaConfig *config, const char *channel,
                         const char *guess) {
    Remote remote = {.name = channel_name(arena, channel), .url = channel};
    if (!is_name(channel))
        return remote;
    const char *mirror = first_of(conda_config_entry(config, "mirrored_channels", channel));
    const char *base = custom_base(arena, config, channel);
    const char *usual = path_join(arena, DEFAULT_CHANNEL_ALIAS, channel);
    base = base ? base : conda_config_get(config, "channel_alias");
    if (mirror || base) {
        remote.url = mirror ? mirror : path_join(arena, base, channel);
    } else if (guess) {
        remote.url = path_join(arena, guess, channel);
        remote.fallback_url = usual;
    } else {
        remote.url = usual;
        remote.is_default = true;
    }
    return remote;
}

/* A name in custom_multichannels stands for several. */
static void add_remotes(Arena *arena, const CondaConfig *config, const char *channel,
                        const char *guess, Remotes *remotes) {
    TextList members = conda_config_entry(config, "custom_multichannels", channel);
    if (members.len == 0)
        VEC_PUSH(arena, remotes, remote_for(arena, config, channel, guess));
    for (size_t i = 0; i < members.len; i++) {
        Remote member = remote_for(arena, config, channel_tidy(arena, members.items[i]), guess);
        member.multichannel = channel;
        VEC_PUSH(arena, remotes, member);
    }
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
        const char *channel = channel_tidy(arena, channels->items[i]);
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
    for (size_t i = 0; i < ordered.len; i++)
        add_remotes(arena, config, ordered.items[i], mirror, &remotes);
    for (size_t i = 1; i < remotes.len; i++)
        remotes.items[i].optional = true;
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
        if (same)
            VEC_PUSH(arena, &remotes, *same);
        else
            add_remotes(arena, config, channels.items[i], mirror, &remotes);
    }
    for (size_t i = 0; i < listed.len; i++) {
        Remote remote = {
            .name = channel_name(arena, listed.items[i]), .url = listed.items[i], .optional = true};
        if (!text_equal(remote.name, MAIN_CHANNEL) && !find_named(&own, remote.name) &&
            !find_named(&remotes, remote.name))
            VEC_PUSH(arena, &remotes, remote);
    }
    for (size_t i = 0; i < own.len && (adds_own || channels.len == 0); i++)
        if (!find_named(&remotes, own.items[i].name) || own.items[i].multichannel)
            VEC_PUSH(arena, &remotes, own.items[i]);
    return remotes;
}

static Remotes listed_channels(Arena *arena, const CondaConfig *config, const Addresses *chosen,
                               const TextList *locked) {
    Remotes remotes = {0};
    if (chosen->channels_from_conda_file)
        return from_conda_file(arena, config, chosen);
    for (size_t i = 0; i < chosen->channels.len; i++) {
        const char *channel = channel_tidy(arena, chosen->channels.items[i]);
        if (!is_name(channel) || !channel_is_anacondas(channel))
            add_remotes(arena, config, channel, NULL, &remotes);
    }
    if (remotes.len > 0)
        return remotes;
    return from_settings(arena, config, find_mirror(arena, config, &(TextList){0}), locked);
}

bool channel_is_called(const Remote *channel, const char *name) {
    return str_is_any_case(str_from(channel->name), name) ||
           (channel->multichannel && str_is_any_case(str_from(channel->multichannel), name));
}

/* A channel that only a package's line names comes last, so it outranks no other for the rest. */
Remotes channel_list(Arena *arena, const CondaConfig *config, const Addresses *chosen,
                     const TextList *locked) {
    Remotes remotes = listed_channels(arena, config, chosen, locked);
    const char *mirror = find_mirror(arena, config, &chosen->channels);
    for (size_t i = 0; i < chosen->spec_channels.len; i++) {
        const char *channel = chosen->spec_channels.items[i], *name = channel_name(arena, channel);
        bool is_there = false;
        for (size_t k = 0; k < remotes.len; k++)
            is_there |= channel_is_called(&remotes.items[k], name);
        if (!is_there)
            add_remotes(arena, config, channel, mirror, &remotes);
    }
    return remotes;
}

static bool is_listed(Arena *arena, const TextList *listed, const Remote *channel) {
    for (size_t i = 0; i < listed->len; i++) {
        const char *entry = channel_tidy(arena, listed->items[i]);
        if (is_name(entry) ? channel_is_called(channel, entry)
                           : text_equal(url_shown(arena, entry), url_shown(arena, channel->url)))
            return true;
    }
    return false;
}

bool channel_check_allowed(Arena *arena, const CondaConfig *config, const Remote *channel,
                           Err *err) {
    TextList denied = conda_config_list(arena, config, "denylist_channels");
    TextList allowed = conda_config_list(arena, config, "allowlist_channels");
    bool is_denied = is_listed(arena, &denied, channel);
    if (!is_denied && (allowed.len == 0 || is_listed(arena, &allowed, channel)))
        return true;
    err_set(err, ERR_INPUT, "conda's %s does not allow it",
            is_denied ? "denylist_channels" : "allowlist_channels");
    return err_hint(err, "name other channels with --channel, or change that setting");
}
