#include "builder/sources/pypi/page.h"

#include "builder/cache/named_hash.h"
#include "builder/cache/sha256.h"
#include "builder/http/url.h"
#include "builder/sources/pypi/json_cursor.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"

#define ACCEPT                                                                                     \
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, "             \
    "text/html;q=0.1"

static uint64_t read_time(Str text) {
    uint64_t seconds = 0;
    return timestamp_parse(text, &seconds) ? seconds : 0;
}

/* Unlike str_is, this compiles to a few comparisons, and it runs for every field of every file. */
#define KEY_IS(key, name)                                                                          \
    ((key).len == sizeof(name) - 1 && !memcmp((key).ptr, name, sizeof(name) - 1))

/* Empty for a value of any other kind. */
static Str take_any_string(JsonCursor *cursor) {
    if (cursor_peek(cursor) == '"')
        return cursor_string(cursor);
    cursor_skip(cursor);
    return STR("");
}

/* The same for one field of what may be an object. */
static Str take_string_field(JsonCursor *cursor, const char *name) {
    Str found = STR("");
    if (cursor_peek(cursor) != '{') {
        cursor_skip(cursor);
        return found;
    }
    cursor_enter(cursor, '{');
    for (Str key; cursor_next_field(cursor, &key);) {
        Str value = take_any_string(cursor);
        found = str_is(key, name) ? value : found;
    }
    return found;
}

static void read_json_metadata(JsonCursor *cursor, PageFile *file) {
    file->has_metadata = is_one_of(cursor_peek(cursor), "t{");
    file->has_metadata_sha256 =
        digest_parse(take_string_field(cursor, "sha256"), &file->metadata_sha256);
}

/* Without a SHA-256, gives the strongest other hash as HTML has it, such as "#md5=...". */
static const char *read_json_hashes(Arena *arena, JsonCursor *cursor, PageFile *file) {
    JsonCursor start = *cursor;
    file->has_sha256 = digest_parse(take_string_field(cursor, "sha256"), &file->sha256);
    TextList names = HASH_NAMES;
    for (size_t i = names.len; !file->has_sha256 && i-- > 0;) {
        JsonCursor again = start;
        Str value = take_string_field(&again, names.items[i]);
        if (value.len > 0)
            return str_format(arena, "#%s=%.*s", names.items[i], STR_ARG(value));
    }
    return NULL;
}

static PageFile read_json_file(Arena *arena, JsonCursor *cursor) {
    PageFile file = {0};
    const char *fragment = NULL;
    bool has_new_name = false; /* PEP 714 renamed the field for metadata */
    cursor_enter(cursor, '{');
    for (Str key; cursor_next_field(cursor, &key);) {
        if (cursor_eat(cursor, "null"))
            continue;
        if (KEY_IS(key, "filename")) {
            file.name = str_copy(arena, cursor_string(cursor));
        } else if (KEY_IS(key, "url")) {
            file.link = str_copy(arena, cursor_string(cursor));
        } else if (KEY_IS(key, "requires-python")) {
            file.requires_python = str_copy(arena, cursor_string(cursor));
        } else if (KEY_IS(key, "size")) {
            file.size = cursor_size(cursor);
        } else if (KEY_IS(key, "upload-time")) {
            file.upload_time = read_time(take_any_string(cursor));
        } else if (KEY_IS(key, "hashes")) {
            fragment = read_json_hashes(arena, cursor, &file);
        } else if (KEY_IS(key, "yanked")) {
            file.yanked = cursor_peek(cursor) == 't';
            file.yanked |= take_any_string(cursor).len > 0;
        } else if (KEY_IS(key, "core-metadata") ||
                   (KEY_IS(key, "dist-info-metadata") && !has_new_name)) {
            has_new_name = KEY_IS(key, "core-metadata");
            read_json_metadata(cursor, &file);
        } else {
            cursor_skip(cursor);
        }
    }
    if (fragment && file.link && !strchr(file.link, '#'))
        file.link = str_format(arena, "%s%s", file.link, fragment);
    return file;
}

/* PEP 629: a page that names no version has 1.0. */
static bool check_api(Str api, Err *err) {
    return api.len == 0 || str_is(api, "1") || str_starts(api, "1.") ||
           err_set(err, ERR_NETWORK, "it uses version %.*s of the index API, not 1", STR_ARG(api));
}

static bool parse_json(Arena *arena, Str text, Page *page, Err *err) {
    JsonCursor cursor = {.arena = arena, .rest = text};
    Str api = STR("");
    bool has_files = false;
    cursor_enter(&cursor, '{');
    for (Str key; cursor_next_field(&cursor, &key);) {
        if (str_is(key, "meta")) {
            api = take_string_field(&cursor, "api-version");
        } else if (str_is(key, "files")) {
            has_files = true;
            for (cursor_enter(&cursor, '['); cursor_next_item(&cursor);)
                VEC_PUSH(arena, &page->files, read_json_file(arena, &cursor));
        } else {
            cursor_skip(&cursor);
        }
    }
    if (!check_api(api, err))
        return false;
    if (cursor.failed || str_trim(cursor.rest).len > 0)
        return err_set(err, ERR_INPUT, "its JSON is malformed, or has a value of the wrong kind");
    for (size_t i = 0; i < page->files.len; i++)
        if (!page->files.items[i].name || !page->files.items[i].link)
            return err_set(err, ERR_INPUT, "a file in it lacks its 'filename' or 'url'");
    return has_files || err_set(err, ERR_INPUT, "the field 'files' is missing");
}

static bool read_entity(Str name, uint32_t *code) {
    static const struct {
        const char *name;
        char value;
    } named[] = {{"lt", '<'},    {"gt", '>'},   {"amp", '&'},   {"quot", '"'},
                 {"apos", '\''}, {"plus", '+'}, {"equals", '='}};
    for (size_t i = 0; i < COUNT(named); i++) {
        *code = (uint32_t)named[i].value;
        if (str_is(name, named[i].name))
            return true;
    }
    if (!str_eat(&name, "#"))
        return false;
    int base = str_eat(&name, "x") || str_eat(&name, "X") ? 16 : 10;
    *code = 0;
    for (size_t i = 0; i < name.len; i++) {
        int digit = hex_value(name.ptr[i]);
        if (digit < 0 || digit >= base)
            return false;
        *code = *code * (uint32_t)base + (uint32_t)digit;
    }
    return *code != 0;
}

static const char *unescape(Arena *arena, Str text) {
    AUTO(buf_free) Buf out = {0};
    for (Str before, name, after; text.len > 0;) {
        uint32_t code = 0;
        bool has_ampersand = str_cut(text, "&", &before, &text);
        buf_add(&out, before);
        if (str_cut(str_head(text, 9), ";", &name, &after) && read_entity(name, &code)) {
            utf8_add(&out, code);
            text = str_skip(text, name.len + 1);
        } else if (has_ampersand) {
            buf_add_char(&out, '&');
        }
    }
    return str_copy(arena, buf_str(&out));
}

/* Moves past the next attribute of a tag; false at the tag's end. */
static bool next_attribute(Str *rest, Str *name, Str *value) {
    do
        *rest = str_trim_start(*rest);
    while (str_eat(rest, "/"));
    if (rest->len == 0 || str_eat(rest, ">"))
        return false;
    *name = str_take_until(rest, " \t\r\n=>/");
    *rest = str_trim_start(*rest);
    *value = STR("");
    if (!str_eat(rest, "="))
        return true;
    *rest = str_trim_start(*rest);
    const char *quote = str_eat(rest, "\"") ? "\"" : str_eat(rest, "'") ? "'" : NULL;
    if (quote)
        str_cut(*rest, quote, value, rest);
    else
        *value = str_take_until(rest, " \t\r\n>");
    return true;
}

static bool read_hash_label(Str label, Digest *out) {
    return str_eat(&label, "sha256=") && digest_parse(str_take_until(&label, "&"), out);
}

static PageFile read_tag(Arena *arena, Str *rest) {
    PageFile file = {0};
    bool has_new_name = false;
    for (Str name, value; next_attribute(rest, &name, &value);) {
        if (str_is_any_case(name, "href")) {
            file.link = unescape(arena, str_trim(value));
        } else if (str_is_any_case(name, "data-requires-python")) {
            file.requires_python = unescape(arena, value);
        } else if (str_is_any_case(name, "data-upload-time")) {
            file.upload_time = read_time(value);
        } else if (str_is_any_case(name, "data-yanked")) {
            file.yanked = true;
        } else if (str_is_any_case(name, "data-core-metadata") ||
                   (str_is_any_case(name, "data-dist-info-metadata") && !has_new_name)) {
            has_new_name = str_is_any_case(name, "data-core-metadata");
            file.has_metadata = !str_is(value, "false");
            file.has_metadata_sha256 = read_hash_label(value, &file.metadata_sha256);
        }
    }
    return file;
}

void page_add_link(Arena *arena, Page *page, PageFile file) {
    Str path, fragment, folder, name;
    str_cut(str_from(file.link), "#", &path, &fragment);
    path = str_take_until(&path, "?");
    file.name = url_decode(arena, str_cut_last(path, '/', &folder, &name) ? name : path);
    file.has_sha256 = read_hash_label(fragment, &file.sha256);
    VEC_PUSH(arena, &page->files, file);
}

/* Empty for any other <meta>. */
static Str read_api_tag(Str *rest) {
    Str subject = STR(""), content = STR("");
    for (Str name, value; next_attribute(rest, &name, &value);) {
        subject = str_is_any_case(name, "name") ? value : subject;
        content = str_is_any_case(name, "content") ? value : content;
    }
    return str_is(subject, "pypi:repository-version") ? str_trim(content) : STR("");
}

static bool parse_html(Arena *arena, Str rest, Page *page, Err *err) {
    for (Str before; str_cut(rest, "<", &before, &rest);) {
        if (str_eat(&rest, "!--")) {
            str_cut(rest, "-->", &before, &rest);
            continue;
        }
        Str tag = str_take_while(&rest, is_alnum);
        if (str_is_any_case(tag, "meta") && !check_api(read_api_tag(&rest), err))
            return false;
        bool is_base = str_is_any_case(tag, "base");
        if (!is_base && !str_is_any_case(tag, "a"))
            continue;
        PageFile file = read_tag(arena, &rest);
        const char *base = is_base && file.link ? url_resolve(arena, page->base, file.link) : NULL;
        if (base && url_is_file(base) == url_is_file(page->base))
            page->base = base;
        else if (!is_base && file.link)
            page_add_link(arena, page, file);
    }
    return true;
}

bool page_parse(Arena *arena, Str text, const char *url, Page *out, Err *err) {
    *out = (Page){.base = url};
    /* Static mirrors get the content type wrong, so the text decides. */
    if (str_starts(str_trim_start(text), "{"))
        return parse_json(arena, text, out, err);
    return parse_html(arena, text, out, err);
}

bool page_fetch_if_changed(Arena *arena, Http *http, const Remote *index, const char *project,
                           PageStamp *stamp, Page *out, Err *err) {
    const char *url = str_format(arena, "%s/%s/%s", index->url, project,
                                 url_is_file(index->url) ? "index.html" : "");
    HttpRequest request = {
        .url = url, .accept = ACCEPT, .etag = stamp->etag, .last_modified = stamp->last_modified};
    Digest held_url = stamp->url_sha256;
    HttpResponse response;
    Str text;
    *out = (Page){0};
    *stamp = (PageStamp){0};
    /* An index on an object store, such as PyTorch's, answers 403 for a project that it lacks. */
    if (!http_get_text(http, arena, request, &response, &text, err)) {
        out->was_forbidden = response.status == 403 && !http_refused_login(http, url, &response);
        return http_not_found(&response) || out->was_forbidden;
    }
    if (response.status == 304) {
        /* Links are relative to where the page is, so one that has moved is fetched again. */
        stamp->unchanged = digest_equal(held_url, sha256_of(str_from(response.url)));
        stamp->url = response.url;
        return stamp->unchanged ||
               page_fetch_if_changed(arena, http, index, project, stamp, out, err);
    }
    *stamp = (PageStamp){.url = response.url,
                         .url_sha256 = sha256_of(str_from(response.url)),
                         .etag = response.etag,
                         .last_modified = response.last_modified};
    if (page_parse(arena, text, response.url, out, err))
        return true;
    err->kind = ERR_NETWORK;
    return err_wrap(err, "%s is not an index page", url_shown(arena, url));
}

const char *url_for_request(Arena *arena, const char *url) {
    UrlParts parts;
    if (!url_split(url, &parts) || !url_is_web(&parts) || !str_has(parts.path, "+"))
        return url;
    Str query = parts.path, path = str_take_until(&query, "?");
    return str_format(arena, "%.*s%s%.*s", (int)(path.ptr - url), url,
                      str_replace(arena, path, "+", "%2B"), STR_ARG(query));
}

const char *page_file_url(Arena *arena, const Page *page, const PageFile *file) {
    const char *url = url_resolve(arena, page->base, file->link);
    return url && (!url_is_file(url) || url_is_file(page->base)) ? url_for_request(arena, url)
                                                                 : NULL;
}
