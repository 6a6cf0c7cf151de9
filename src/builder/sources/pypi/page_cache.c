#include "builder/sources/pypi/page_cache.h"

#include "builder/cache/entry.h"
#include "builder/sources/pypi/filename.h"
#include "builder/sources/pypi/tags.h"
#include "core/base/map.h"
#include "core/base/reader.h"
#include "core/base/url.h"

/* Part of the key. Raise it when the layout changes, or when another platform becomes a target. */
#define LAYOUT "4"

void page_drop_foreign_wheels(Page *page) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf release = {0};
    Map witness_by_release = {0};
    size_t kept = 0;
    for (size_t i = 0; i < page->files.len; i++) {
        PageFile file = page->files.items[i];
        WheelName wheel;
        if (wheel_name_parse(str_from(file.name), &wheel) && wheel_is_foreign(&wheel)) {
            release.len = 0;
            buf_add(&release, (Str){file.name, wheel.name.len + 1 + wheel.version.len + 1});
            buf_add(&release, str_from(file.requires_python));
            PageFile *witness = map_get(&witness_by_release, buf_str(&release));
            if (witness) {
                *witness = file.upload_time < witness->upload_time ? file : *witness;
                continue;
            }
            map_put(&scratch, &witness_by_release, buf_str(&release), &page->files.items[kept]);
        }
        page->files.items[kept++] = file;
    }
    page->files.len = kept;
}

Page page_of_project(Arena *arena, const Page *page, const char *project) {
    AUTO(arena_free) Arena scratch = {0};
    Page own = {.base = page->base, .was_forbidden = page->was_forbidden};
    for (const PageFile *file = page->files.items; file != VEC_END(&page->files); file++)
        if (filename_parse(&scratch, file->name, project, &(FileName){0}))
            VEC_PUSH(arena, &own.files, *file);
    return own;
}

/* With its terminator, so that it can be used where it lies. NULL has no bytes. */
static void put_text(Buf *out, const char *text) {
    size_t size = text ? strlen(text) + 1 : 0;
    buf_add_le(out, size, 4);
    buf_add(out, (Str){text, size});
}

static const char *take_text(Reader *reader) {
    Str text = reader_take(reader, reader_le(reader, 4));
    return text.len > 0 && text.ptr[text.len - 1] == '\0' ? text.ptr : NULL;
}

static void put_digest(Buf *out, bool present, const Digest *digest) {
    buf_add_le(out, present, 1);
    buf_add(out, (Str){(const char *)digest->bytes, present ? sizeof digest->bytes : 0});
}

static bool take_digest(Reader *reader, Digest *out) {
    Str bytes = reader_take(reader, reader_le(reader, 1) ? sizeof out->bytes : 0);
    if (bytes.len > 0)
        memcpy(out->bytes, bytes.ptr, bytes.len);
    return bytes.len > 0;
}

static void put_file(Buf *out, const PageFile *file) {
    put_text(out, file->name);
    put_text(out, file->link);
    put_text(out, file->requires_python);
    put_digest(out, file->has_sha256, &file->sha256);
    put_digest(out, file->has_metadata_sha256, &file->metadata_sha256);
    buf_add_le(out, file->size, 8);
    buf_add_le(out, file->upload_time, 8);
    buf_add_le(out, file->yanked, 1);
    buf_add_le(out, file->has_metadata, 1);
}

static bool take_file(Reader *reader, PageFile *file) {
    file->name = take_text(reader);
    file->link = take_text(reader);
    file->requires_python = take_text(reader);
    file->has_sha256 = take_digest(reader, &file->sha256);
    file->has_metadata_sha256 = take_digest(reader, &file->metadata_sha256);
    file->size = reader_le(reader, 8);
    file->upload_time = reader_le(reader, 8);
    file->yanked = reader_le(reader, 1);
    file->has_metadata = reader_le(reader, 1);
    return file->name && file->link && !reader->failed;
}

static bool may_be_secret(const char *link) {
    UrlParts parts;
    return url_has_token(link) || (url_split(link, &parts) && parts.user_info.len > 0);
}

/* A signed link is a secret, and soon expires too. */
static bool has_secret_link(const Page *page, const PageStamp *stamp) {
    for (size_t i = 0; i < page->files.len; i++)
        if (may_be_secret(page->files.items[i].link))
            return true;
    return !text_equal(page->base, stamp->url) && may_be_secret(page->base);
}

static void put_page(Buf *out, const PageStamp *stamp, const Page *page) {
    put_digest(out, true, &stamp->url_sha256);
    put_text(out, stamp->etag);
    put_text(out, stamp->last_modified);
    put_text(out, text_equal(page->base, stamp->url) ? NULL : page->base);
    buf_add_le(out, page->files.len, 4);
    for (size_t i = 0; i < page->files.len; i++)
        put_file(out, &page->files.items[i]);
}

/* The page borrows `bytes`. */
static bool take_page(Arena *arena, Str bytes, PageStamp *stamp, Page *page) {
    Reader reader = reader_over(bytes);
    take_digest(&reader, &stamp->url_sha256);
    stamp->etag = take_text(&reader);
    stamp->last_modified = take_text(&reader);
    page->base = take_text(&reader);
    page->files.len = page->files.cap = reader_le(&reader, 4);
    if (page->files.len > reader.rest.len)
        return false;
    page->files.items = ARENA_NEW(arena, PageFile, page->files.len);
    for (size_t i = 0; i < page->files.len; i++)
        if (!take_file(&reader, &page->files.items[i]))
            return false;
    return !reader.failed;
}

bool page_fetch_cached(Arena *arena, const BuilderContext *context, const Remote *index,
                       const char *project, Page *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0}; /* for the page's text, which is several times as large */
    AUTO(buf_free) Buf packed = {0};
    const char *key = str_format(&scratch, "page " LAYOUT " %s %s", index->url, project);
    PageStamp stamp = {0};
    Page fetched;
    Str held;
    if (!cache_entry_load(arena, &context->cache, key, &held) ||
        !take_page(arena, held, &stamp, out))
        stamp = (PageStamp){0};
    if (!page_fetch_if_changed(&scratch, context->network.indexes.http, index, project, &stamp,
                               &fetched, err))
        return false;
    if (!stamp.unchanged) {
        page_drop_foreign_wheels(&fetched);
        fetched = page_of_project(&scratch, &fetched, project);
        put_page(&packed, &stamp, &fetched);
        if ((stamp.etag || stamp.last_modified) && !has_secret_link(&fetched, &stamp))
            cache_entry_store(&context->cache, key, buf_str(&packed));
        take_page(arena, (Str){str_copy(arena, buf_str(&packed)), packed.len}, &(PageStamp){0},
                  out);
    }
    out->was_forbidden = fetched.was_forbidden;
    if (!out->base && stamp.url)
        out->base = str_copy(arena, str_from(stamp.url));
    return true;
}
