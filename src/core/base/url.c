#include "core/base/url.h"

#include "core/base/buf.h"
#include "core/base/path.h"

const char *url_encode(Arena *arena, Str text, const char *kept) {
    AUTO(buf_free) Buf out = {0};
    for (size_t i = 0; i < text.len; i++) {
        if (is_name_char(text.ptr[i]) || is_one_of(text.ptr[i], kept))
            buf_add_char(&out, text.ptr[i]);
        else
            buf_format(&out, "%%%02X", (unsigned char)text.ptr[i]);
    }
    return str_copy(arena, buf_str(&out));
}

const char *url_child(Arena *arena, const char *base, const char *name) {
    return str_format(arena, "%s%s%s", base, str_ends(str_from(base), "/") ? "" : "/",
                      url_encode(arena, str_from(name), ""));
}

const char *url_from_path(Arena *arena, const char *absolute_path) {
    bool has_drive = absolute_path[0] != '/';
    return str_format(arena, "file://%s%s", has_drive ? "/" : "",
                      url_encode(arena, str_from(absolute_path), has_drive ? "/:" : "/"));
}

const char *url_to_path(Arena *arena, Str encoded) {
    const char *path = url_decode(arena, encoded);
    return path[0] == '/' && path[1] != '/' && path_is_absolute(path + 1) ? path + 1 : path;
}

const char *url_decode(Arena *arena, Str text) {
    char *out = ARENA_NEW(arena, char, text.len + 1), *end = out;
    for (size_t i = 0; i < text.len; i++) {
        int high = text.ptr[i] == '%' && i + 2 < text.len ? hex_value(text.ptr[i + 1]) : -1;
        int low = high >= 0 ? hex_value(text.ptr[i + 2]) : -1;
        *end++ = (char)(low >= 0 ? high << 4 | low : text.ptr[i]);
        i += low >= 0 ? 2 : 0;
    }
    return out;
}

bool url_is_file(const char *url) { return str_is_any_case(str_head(str_from(url), 5), "file:"); }

bool url_is_path(const char *address) {
    return is_one_of(address[0], "\\.~") || path_is_absolute(address);
}

bool url_split(const char *url, UrlParts *out) {
    Str rest;
    *out = (UrlParts){0};
    if (!str_cut(str_from(url), "://", &out->scheme, &rest))
        return false;
    Str authority = str_take_until(&rest, "/");
    if (!str_cut_last(authority, '@', &out->user_info, &out->host_port)) {
        out->user_info = STR("");
        out->host_port = authority;
    }
    out->path = rest;
    return true;
}

const char *url_without_user(Arena *arena, const char *url) {
    UrlParts parts;
    if (!url_split(url, &parts))
        return url;
    return str_format(arena, "%.*s://%.*s%.*s", STR_ARG(parts.scheme), STR_ARG(parts.host_port),
                      STR_ARG(parts.path));
}

static const char *origin_of(Arena *arena, const char *url) {
    UrlParts parts;
    if (!url_split(url, &parts))
        return url;
    str_eat_end(&parts.host_port, str_is_any_case(parts.scheme, "https") ? ":443" : ":80");
    return str_format(arena, "%s://%s", str_lower(arena, parts.scheme),
                      str_lower(arena, parts.host_port));
}

bool url_same_origin(const char *a, const char *b) {
    AUTO(arena_free) Arena scratch = {0};
    return text_equal(origin_of(&scratch, a), origin_of(&scratch, b));
}

bool url_has_token(const char *url) {
    Str rest = str_from(url);
    return str_has(str_take_until(&rest, "?#"), "/t/") || str_starts(rest, "?");
}

const char *url_shown(Arena *arena, const char *url) {
    Str rest = str_from(url_without_user(arena, url)), before, token;
    /* A password with a bare slash in it hides the "@" from url_split. */
    if (!url_is_file(url) && str_cut_last(rest, '@', &before, &token))
        rest = token;
    rest = str_take_until(&rest, "?");
    if (url_is_file(url) || !str_cut(rest, "/t/", &before, &token))
        return str_copy(arena, rest);
    str_take_until(&token, "/");
    return str_format(arena, "%.*s/t/***%.*s", STR_ARG(before), STR_ARG(token));
}

const char *url_file_name(Arena *arena, const char *url) {
    Str rest = str_from(url), folder, name;
    Str path = str_take_until(&rest, "?#");
    return url_decode(arena, str_cut_last(path, '/', &folder, &name) ? name : path);
}

const char *url_fragment_value(Arena *arena, const char *url, const char *key) {
    Str before, fragment, name, value;
    str_cut(str_from(url), "#", &before, &fragment);
    for (Str field; str_next(&fragment, '&', &field);)
        if (str_cut(field, "=", &name, &value) && str_is_any_case(name, key))
            return url_decode(arena, value);
    return NULL;
}

const char *url_public(Arena *arena, const char *url) {
    Str rest = str_from(url_without_user(arena, url));
    Str bare = str_take_until(&rest, "?#");
    return url_has_token(url) || str_has(bare, "file:") || !str_has(bare, "://")
               ? NULL
               : str_copy(arena, bare);
}

bool url_check_names_file(const char *url, Err *err) {
    UrlParts parts;
    Str host, port;
    url_split(url, &parts);
    if (!str_cut_last(parts.host_port, ':', &host, &port) || str_ends(port, "]"))
        port = STR("");
    if (parts.path.len > 1 && str_all(port, is_digit) && !str_has(parts.user_info, "#") &&
        !str_has(parts.user_info, "?"))
        return true;
    err_set(err, ERR_INPUT, "this address is malformed, or names no file");
    return err_hint(
        err, "write https://user:password@host/path, and percent-encode / ? and # in the password");
}
