#include "builder/input/conda/conda_spec.h"

#include "builder/config/channel_list.h"
#include "builder/input/common/spec.h"
#include "builder/sources/conda/matchspec.h"
#include "core/base/url.h"
#include "core/os/dir.h"

void conda_raise_form(Request *request, CondaForm form) {
    request->conda_form = MAX(request->conda_form, form);
    request->addresses.channels_from_conda_file = true;
}

static const char *channel_of(const Reading *reading, const char *typed) {
    if (typed[0] == '.')
        return reading_path(reading, typed);
    return strchr(typed, '/') || strchr(typed, '$') ? typed
                                                    : str_lower(reading->arena, str_from(typed));
}

void conda_channel_add(const Reading *reading, const char *channel) {
    list_add_once(reading->arena, &reading->request->addresses.channels,
                  channel_of(reading, channel));
}

/* Its text is "name=version=build". */
static bool read_file_address(const Reading *reading, Str line, RequestedPackage *out,
                              const char **channel_out, Err *err) {
    Arena *arena = reading->arena;
    line = str_from(conda_expand_variables(arena, str_copy(arena, line)));
    Str address, hash, name, version, build, channel, dropped;
    if (str_has(line, "://") && !url_check_names_file(str_copy(arena, line), err))
        return false;
    str_cut(line, "#", &address, &hash);
    RequestedPackage requested = {.address = str_copy(arena, address)};
    const char *file = url_file_name(arena, requested.address);
    Str stem = str_from(file);
    if (!(str_eat_end(&stem, ".conda") || str_eat_end(&stem, ".tar.bz2")) ||
        !str_cut_last(stem, '-', &stem, &build) || !str_cut_last(stem, '-', &name, &version)) {
        err_set(err, ERR_INPUT, "'%s' is not the file of a conda package", file);
        return err_hint(err,
                        "after @EXPLICIT, each line is the address of a .conda or .tar.bz2 file");
    }
    hash = str_from(str_lower(arena, hash));
    if (!str_eat(&hash, "sha256:"))
        str_eat(&hash, "md5:");
    if (!str_all(hash, is_hex_digit) || (hash.len > 0 && hash.len != 32 && hash.len != 64))
        return err_set(err, ERR_INPUT, "what follows '#' is neither an MD5 nor a SHA-256");
    if (hash.len > 0)
        list_add(arena, &requested.hashes, hash.ptr);
    if (!str_has(address, "://"))
        requested.address =
            url_from_path(arena, os_absolute_path(arena, reading_path(reading, requested.address)));
    str_cut_last(str_from(requested.address), '/', &channel, &dropped);
    str_cut_last(channel, '/', &channel, &dropped);
    *channel_out = str_copy(arena, channel);
    requested.text =
        str_format(arena, "%.*s=%.*s=%.*s", STR_ARG(name), STR_ARG(version), STR_ARG(build));
    *out = requested;
    return true;
}

bool conda_explicit_add(const Reading *reading, Str line, Err *err) {
    RequestedPackage requested;
    const char *channel = NULL;
    if (!read_file_address(reading, line, &requested, &channel, err))
        return false;
    list_add_once(reading->arena, &reading->request->addresses.listed_channels, channel);
    return reading_add(reading, &reading->request->conda, requested, err);
}

bool conda_locked_add(const Reading *reading, const char *address, const char *sha256,
                      const char *md5, Err *err) {
    const char *hash = str_from(sha256).len > 0 ? sha256 : str_from(md5).ptr;
    Str rest = str_from(address), place = str_take_until(&rest, "#");
    conda_raise_form(reading->request, CONDA_EXPLICIT);
    reading->request->conda_is_locked = true;
    return conda_explicit_add(
        reading, str_from(str_format(reading->arena, "%.*s#%s", STR_ARG(place), hash)), err);
}

/* Returns what a spec calls it from here on, which has no address and so no token. */
static const char *add_own_channel(const Reading *reading, const char *typed) {
    Arena *arena = reading->arena;
    const char *channel = channel_tidy(arena, channel_of(reading, typed));
    if (channel_is_anacondas(str_format(arena, "/%s", channel)) || channel_is_anacondas(channel)) {
        reading_warn(
            reading,
            "Anaconda's own channels are not used, so this package comes from the other channels");
        return "*";
    }
    list_add_once(arena, &reading->request->addresses.spec_channels, channel);
    return channel_name(arena, channel);
}

/* Among other specs, a package's address means that very file of its channel. */
static bool spec_of_address(const Reading *reading, Str line, const char **out, Err *err) {
    Arena *arena = reading->arena;
    RequestedPackage file;
    const char *channel = NULL;
    if (!read_file_address(reading, line, &file, &channel, err))
        return false;
    const char *hash = file.hashes.len > 0 ? file.hashes.items[0] : NULL;
    *out = str_format(
        arena, "%s::%s[fn='%s'%s]", add_own_channel(reading, channel), file.text,
        url_file_name(arena, file.address),
        hash ? str_format(arena, ",%s=%s", strlen(hash) == 32 ? "md5" : "sha256", hash) : "");
    return true;
}

bool conda_spec_add(const Reading *reading, RequestedPackages *into, Str text, Err *err) {
    Arena *arena = reading->arena;
    const char *line = str_copy(arena, str_trim(str_from(spec_to_ascii(arena, text))));
    Str start = str_from(line), channel, rest;
    MatchSpec spec;
    Err reported_later;
    start = str_take_until(&start, "#[");
    if (!str_has(start, "::") && (str_ends(start, ".conda") || str_ends(start, ".tar.bz2"))) {
        if (!spec_of_address(reading, str_from(line), &line, err))
            return false;
    } else if (matchspec_parse(arena, str_from(line), &spec, &reported_later)) {
        const char *name = spec.channel ? add_own_channel(reading, spec.channel) : NULL;
        if (name && !str_is_any_case(str_from(name), spec.channel))
            line = str_replace(arena, str_from(line), spec.channel, name);
    } else if (str_cut(str_from(line), "::", &channel, &rest)) {
        line = str_format(arena, "%s::%s", channel_name(arena, str_copy(arena, channel)), rest.ptr);
    }
    if (!strchr(line, '^'))
        line = str_lower(arena, str_from(line));
    return reading_add(reading, into, (RequestedPackage){.text = line}, err);
}
