#include "builder/sources/conda/explicit.h"

#include "builder/cache/named_hash.h"
#include "builder/config/channel_list.h"
#include "builder/sources/conda/contents.h"
#include "builder/sources/conda/lock_entry.h"
#include "core/base/url.h"
#include "core/os/file.h"

/* CHANNEL/SUBDIR/FILE. */
static void split_address(const char *address, Str *channel, Str *subdir) {
    Str file;
    str_cut_last(str_from(address), '/', channel, &file);
    str_cut_last(*channel, '/', channel, subdir);
}

bool explicit_is_for(const Wants *wants, const char *platform) {
    for (size_t i = 0; i < wants->len; i++) {
        Str channel, subdir;
        split_address(wants->items[i].address, &channel, &subdir);
        bool names_platform = str_starts(subdir, "linux-") || str_starts(subdir, "win-") ||
                              str_starts(subdir, "osx-");
        if (!wants->items[i].address || (names_platform && !str_is(subdir, platform)))
            return false;
    }
    return true;
}

/* A mirror of the channel that was set up on this machine is asked first. */
static Download download_for(Arena *arena, const Network *network, const Want *want, Pin *pin) {
    Str channel, subdir;
    split_address(want->address, &channel, &subdir);
    *pin = (Pin){.kind = PIN_CONDA,
                 .file = url_file_name(arena, want->address),
                 .source = channel_name(arena, str_copy(arena, channel)),
                 .subdir = str_copy(arena, subdir),
                 .url = want->address};
    Download download = {.name = pin->file, .http = network->channels.http};
    download.has_sha256 =
        want->hashes.len > 0 && digest_parse(str_from(want->hashes.items[0]), &download.sha256);
    for (size_t i = 0; i < network->channels.remotes.len && !url_is_file(want->address); i++) {
        const Remote *mirror = &network->channels.remotes.items[i];
        if (!mirror->is_default && text_equal(mirror->name, pin->source))
            list_add(arena, &download.urls,
                     channel_file_url(arena, mirror, pin->subdir, pin->file));
    }
    list_add(arena, &download.urls, want->address);
    return download;
}

static const char *listed_md5(const Want *want) {
    return want->hashes.len > 0 && strlen(want->hashes.items[0]) == 32 ? want->hashes.items[0]
                                                                       : NULL;
}

bool explicit_check_hashes(const Wants *wants, const Pins *pins, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    for (size_t i = 0; i < wants->len; i++) {
        const Want *want = &wants->items[i];
        for (size_t k = 0; want->hashes.len > 0 && k < pins->len; k++) {
            const Pin *pin = &pins->items[k];
            DigestText sha256 = digest_hex(pin->sha256);
            const char *known = listed_md5(want) ? json_get_text(pin->record, "md5") : sha256.text;
            if (known && text_equal(pin->file, url_file_name(&scratch, want->address)) &&
                str_has(str_from(want->address), str_format(&scratch, "/%s/", pin->subdir)) &&
                !text_equal(known, want->hashes.items[0])) {
                err_set(err, ERR_INTEGRITY,
                        "%s: the channel's %s has the hash %s, not the listed one", want->origin,
                        pin->file, known);
                return err_hint(err, "try another mirror");
            }
        }
    }
    return true;
}

static bool describe(Arena *arena, const Want *want, const Download *download, Pin *pin, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Source package;
    Contents contents;
    const char *md5 = NULL;
    json_t *index = NULL;
    pin->size = download->size;
    pin->sha256 = download->sha256;
    if (!os_open_source(&scratch, download->path, &package, err) ||
        (listed_md5(want) && !hash_check_named("md5", package, listed_md5(want), err)) ||
        !hash_named(arena, "md5", package, &md5, err) ||
        !contents_open(&scratch, pin, package, &contents, err))
        return false;
    contents.tarballs.len = 1; /* of a .conda, only the info */
    if (!contents_scan(&scratch, package, &contents, err))
        return false;
    const Scanned *file = contents_find(&contents, "info/index.json");
    if (!file)
        return err_set(err, ERR_INTEGRITY, "it has no info/index.json");
    if (!json_parse(arena, file->content, &index, err))
        return false;
    json_put_text(index, "md5", md5);
    Fields fields = {.arena = arena};
    pin->name = field_text(&fields, index, "name");
    pin->version = field_text(&fields, index, "version");
    if (json_get_text(index, "subdir") && !text_equal(pin->subdir, "noarch"))
        pin->subdir = json_get_text(index, "subdir");
    conda_pin_describe(arena, index, pin);
    return fields_check(&fields, err);
}

bool explicit_pin(Arena *arena, const Network *network, const Wants *wants, Pins *out, Err *err) {
    Downloads downloads = {0};
    *out = (Pins){ARENA_NEW(arena, Pin, wants->len), wants->len, wants->len};
    for (size_t i = 0; i < wants->len; i++)
        VEC_PUSH(arena, &downloads, download_for(arena, network, &wants->items[i], &out->items[i]));
    if (!cache_fetch(&network->cache, arena, &downloads, err))
        return false;
    for (size_t i = 0; i < wants->len; i++) {
        Pin *pin = &out->items[i];
        if (!describe(arena, &wants->items[i], &downloads.items[i], pin, err))
            return err_wrap(err, "%s: %s", wants->items[i].origin, pin->file);
        if (pins_find(&(Pins){out->items, i, i}, pin->name)) {
            err_set(err, ERR_INPUT, "%s: %s is listed twice", wants->items[i].origin, pin->name);
            return err_hint(err, "keep one of them");
        }
    }
    return true;
}
