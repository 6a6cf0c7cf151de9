#include "builder/archive/archive_index.h"

#include "builder/archive/repack.h"
#include "builder/archive/tar.h"
#include "builder/archive/zip.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/codec/decoder.h"
#include "core/os/encoding.h"

static bool keep_none(Str path) {
    (void)path;
    return false;
}

static KeepContent *keep_of(const Opening *opening) {
    return opening->keep ? opening->keep : keep_none;
}

static bool shape_can_open(const Shape *shape) {
    return shape->kind == SHAPE_MAKESELF ? shape->is_readable : shape->kind >= SHAPE_TAR;
}

static bool add_tar(Arena *arena, const Opening *opening, Stream stream, Opened *out, Err *err) {
    ScannedFiles files = {0};
    if (!tar_scan(arena, out->content, &stream, keep_of(opening), opening->stash, &files, err))
        return false;
    out->items = (Items){ARENA_NEW(arena, Item, files.len), 0, files.len};
    for (size_t i = 0; i < files.len; i++)
        VEC_PUSH(arena, &out->items, (Item){files.items[i], out->streams.len});
    VEC_PUSH(arena, &out->streams, stream);
    return true;
}

/* Windows writes names in its code page, and PowerShell with backslashes. */
static const char *zip_path(Arena *arena, const char *name, Opened *out) {
    const char *converted =
        utf8_valid(str_from(name)) ? NULL : os_from_chinese(arena, str_from(name));
    if (converted && out->warnings.len == 0)
        list_add(arena, &out->warnings,
                 str_format(arena, "its names are not UTF-8, and are read as GBK, such as '%s'",
                            converted));
    return str_replace(arena, str_from(converted ? converted : name), "\\", "/");
}

static bool add_zip_entry(Arena *arena, const Opening *opening, const ZipEntry *entry, Opened *out,
                          Err *err) {
    Str path = str_from(zip_path(arena, entry->name, out));
    Item item = {{.kind = SCANNED_DIRECTORY}, out->streams.len};
    Stream stream = {0};
    if (!str_ends(path, "/") &&
        !zip_scan(arena, out->content, entry, entry->is_link || keep_of(opening)(path),
                  opening->stash, &stream, &item.file, err))
        return false;
    if (entry->is_link)
        item.file = (Scanned){.kind = SCANNED_LINK, .target = str_copy(arena, item.file.content)};
    item.file.path = path_tidy(arena, path);
    VEC_PUSH(arena, &out->streams, stream);
    VEC_PUSH(arena, &out->items, item);
    return true;
}

static bool add_repacked(Arena *arena, const Opening *opening, Packing payload, Opened *out,
                         Err *err) {
    OsFile *tar = os_file_new(opening->lasting);
    Foreign foreign = {opening->path};
    out->repacked = true;
    return source_slice(opening->file, payload.offset, payload.size, &foreign.archive, err) &&
           os_file_open_scratch(tar, opening->cache->folder, err) &&
           foreign_repack(opening->cache, foreign, opening->rule, os_file_sink(tar), err) &&
           os_file_source(tar, &out->content, err) &&
           add_tar(arena, opening, (Stream){.size = out->content.size}, out, err);
}

static bool add_zip(Arena *arena, const Opening *opening, Packing payload, Opened *out, Err *err) {
    ZipEntries entries;
    if (!zip_list(arena, out->content, &entries, err))
        return false;
    for (size_t i = 0; i < entries.len; i++)
        if (!zip_has_codec(&entries.items[i]))
            return add_repacked(arena, opening, payload, out, err);
    for (size_t i = 0; i < entries.len; i++)
        if (!add_zip_entry(arena, opening, &entries.items[i], out, err))
            return false;
    return true;
}

static bool fail_no_archive(Err *err) {
    return err_set(err, ERR_INPUT, "it is no tar, zip, 7z or makeself file that can be read");
}

/* Such as train.csv.gz: it decodes, and no tar header is at its start. */
static bool is_only_compressed(Source file, const Stream *stream) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(decoder_close) Decoder decoder = {0};
    Err damaged;
    return tar_peek(&scratch, file, stream).len == 0 &&
           decoder_open(&decoder, file, stream, &damaged) && decoder_drain(&decoder, &damaged);
}

bool opened_read(Arena *arena, const Opening *opening, Opened *out, Err *err) {
    Shape shape;
    *out = (Opened){opening->file};
    if (!shape_of(arena, opening->file, &shape, err))
        return false;
    Stream stream = stream_of(shape.payload);
    if (!shape_can_open(&shape))
        return fail_no_archive(err);
    if (shape.kind == SHAPE_ZIP)
        return add_zip(arena, opening, shape.payload, out, err);
    if (shape.kind == SHAPE_7Z)
        return add_repacked(arena, opening, shape.payload, out, err);
    if (!codec_find_window(out->content, &stream, err))
        return false;
    return add_tar(arena, opening, stream, out, err) ||
           (is_only_compressed(out->content, &stream) && fail_no_archive(err));
}

bool opened_pour(const Opened *opened, const Item *item, uint64_t count, Sink sink, Err *err) {
    AUTO(decoder_close) Decoder decoder = {0};
    return decoder_open(&decoder, opened->content, &opened->streams.items[item->stream], err) &&
           decoder_pour(&decoder, item->file.offset, (Sink){0}, err) &&
           decoder_pour(&decoder, MIN(count, item->file.size), sink, err);
}

bool opened_enter(Arena *arena, const Opening *opening, const Opened *outer, const Item *item,
                  Opened *out, Err *err) {
    AUTO(buf_free) Buf start = {0};
    if (!opened_pour(outer, item, SHAPE_START_BYTES, buf_sink(&start), err))
        return false;
    Str bytes = buf_str(&start);
    Shape shape = shape_of_start(arena, bytes, item->file.size);
    Stream stream = stream_of(shape.payload);
    if (shape.kind != SHAPE_MAKESELF || !shape.is_readable)
        return fail_no_archive(err);
    if (stream.offset + stream.size > item->file.size)
        return err_set(err, ERR_INTEGRITY, "'%s' in it is cut short", item->file.path);
    if (!codec_find_window(source_over(&bytes), &stream, err))
        return false;
    stream.offset += item->file.offset;
    stream.within = stream_packing(&outer->streams.items[item->stream]);
    *out = (Opened){outer->content, outer->repacked};
    return add_tar(arena, opening, stream, out, err);
}

TextList opened_peek(Arena *arena, Source file, const Shape *shape) {
    TextList paths = {0};
    Stream stream = stream_of(shape->payload);
    ZipEntries entries;
    Source archive;
    Err unreadable;
    if (shape->kind == SHAPE_7Z)
        return source_slice(file, stream.offset, stream.size, &archive, &unreadable)
                   ? foreign_list(arena, archive)
                   : paths;
    if (shape->kind == SHAPE_TAR && codec_find_window(file, &stream, &unreadable))
        return tar_peek(arena, file, &stream);
    if (shape->kind == SHAPE_ZIP && zip_list(arena, file, &entries, &unreadable))
        for (size_t i = 0; i < entries.len; i++)
            list_add(arena, &paths, entries.items[i].name);
    return paths;
}
