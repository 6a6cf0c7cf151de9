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

static KeepContent *keep_of(const ArchiveRequest *request) {
    return request->keep ? request->keep : keep_none;
}

static bool file_type_can_open(const FileType *type) {
    return type->kind == FILE_TYPE_MAKESELF ? type->is_readable : type->kind >= FILE_TYPE_TAR;
}

static bool add_tar(Arena *arena, const ArchiveRequest *request, Stream stream, ArchiveIndex *out,
                    Err *err) {
    ScannedFiles files = {0};
    if (!tar_scan(arena, out->content, &stream, keep_of(request), request->binary_buffer, &files,
                  err))
        return false;
    out->items = (ArchiveItems){ARENA_NEW(arena, ArchiveItem, files.len), 0, files.len};
    for (size_t i = 0; i < files.len; i++)
        VEC_PUSH(arena, &out->items, (ArchiveItem){files.items[i], out->streams.len});
    VEC_PUSH(arena, &out->streams, stream);
    return true;
}

/* Windows writes names in its code page, and PowerShell with backslashes. */
static const char *zip_path(Arena *arena, const char *name, ArchiveIndex *out) {
    const char *converted =
        utf8_valid(str_from(name)) ? NULL : os_from_chinese(arena, str_from(name));
    if (converted && out->warnings.len == 0)
        list_add(arena, &out->warnings,
                 msg_format(arena, "its names are not UTF-8, and are read as GBK, such as '%s'",
                            converted));
    return str_replace(arena, str_from(converted ? converted : name), "\\", "/");
}

static bool add_zip_entry(Arena *arena, const ArchiveRequest *request, const ZipEntry *entry,
                          ArchiveIndex *out, Err *err) {
    Str path = str_from(zip_path(arena, entry->name, out));
    ArchiveItem item = {{.kind = SCANNED_DIRECTORY}, out->streams.len};
    Stream stream = {0};
    if (!str_ends(path, "/") &&
        !zip_scan(arena, out->content, entry, entry->is_link || keep_of(request)(path),
                  request->binary_buffer, &stream, &item.file, err))
        return false;
    if (entry->is_link)
        item.file = (Scanned){.kind = SCANNED_LINK, .target = str_copy(arena, item.file.content)};
    item.file.path = path_tidy(arena, path);
    VEC_PUSH(arena, &out->streams, stream);
    VEC_PUSH(arena, &out->items, item);
    return true;
}

static bool add_repacked(Arena *arena, const ArchiveRequest *request, Packing payload,
                         ArchiveIndex *out, Err *err) {
    OsFile *tar = os_file_new(request->lasting);
    RepackSource foreign = {.path = request->path};
    out->repacked = true;
    return source_slice(request->file, payload.offset, payload.size, &foreign.archive, err) &&
           os_file_open_scratch(tar, request->context->scratch_folder, err) &&
           repack_as_tar(request->context, foreign, request->rule, os_file_sink(tar), err) &&
           os_file_source(tar, &out->content, err) &&
           add_tar(arena, request, (Stream){.size = out->content.size}, out, err);
}

static bool add_zip(Arena *arena, const ArchiveRequest *request, Packing payload, ArchiveIndex *out,
                    Err *err) {
    ZipEntries entries;
    if (!zip_list(arena, out->content, &entries, err))
        return false;
    for (size_t i = 0; i < entries.len; i++)
        if (!zip_has_codec(&entries.items[i]))
            return add_repacked(arena, request, payload, out, err);
    for (size_t i = 0; i < entries.len; i++)
        if (!add_zip_entry(arena, request, &entries.items[i], out, err))
            return false;
    return true;
}

static bool fail_no_archive(Err *err) {
    return err_set(err, ERR_INPUT, "it is not a tar, zip, 7z or makeself file that can be read");
}

/* Such as train.csv.gz: it decodes, and no tar header is at its start. */
static bool is_only_compressed(Source file, const Stream *stream) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(decoder_close) Decoder decoder = {0};
    Err damaged;
    return tar_peek(&scratch, file, stream).len == 0 &&
           decoder_open(&decoder, file, stream, &damaged) && decoder_drain(&decoder, &damaged);
}

bool archive_index_read(Arena *arena, const ArchiveRequest *request, ArchiveIndex *out, Err *err) {
    FileType type;
    *out = (ArchiveIndex){.content = request->file};
    if (!file_type_of(arena, request->file, &type, err))
        return false;
    Stream stream = stream_of(type.payload);
    if (!file_type_can_open(&type))
        return fail_no_archive(err);
    if (type.kind == FILE_TYPE_ZIP)
        return add_zip(arena, request, type.payload, out, err);
    if (type.kind == FILE_TYPE_7Z)
        return add_repacked(arena, request, type.payload, out, err);
    if (!codec_find_window(out->content, &stream, err))
        return false;
    return add_tar(arena, request, stream, out, err) ||
           (is_only_compressed(out->content, &stream) && fail_no_archive(err));
}

bool archive_item_copy(const ArchiveIndex *listing, const ArchiveItem *item, uint64_t count,
                       Sink sink, Err *err) {
    AUTO(decoder_close) Decoder decoder = {0};
    return decoder_open(&decoder, listing->content, &listing->streams.items[item->stream], err) &&
           decoder_copy(&decoder, item->file.offset, (Sink){0}, err) &&
           decoder_copy(&decoder, MIN(count, item->file.size), sink, err);
}

bool archive_index_enter(Arena *arena, const ArchiveRequest *request, const ArchiveIndex *outer,
                         const ArchiveItem *item, ArchiveIndex *out, Err *err) {
    AUTO(buf_free) Buf start = {0};
    if (!archive_item_copy(outer, item, FILE_TYPE_START_BYTES, buf_sink(&start), err))
        return false;
    Str bytes = buf_str(&start);
    FileType type = file_type_of_start(arena, bytes, item->file.size);
    Stream stream = stream_of(type.payload);
    if (type.kind != FILE_TYPE_MAKESELF || !type.is_readable)
        return fail_no_archive(err);
    if (stream.offset + stream.size > item->file.size)
        return err_set(err, ERR_INTEGRITY, "'%s' in it is cut short", item->file.path);
    if (!codec_find_window(source_over(&bytes), &stream, err))
        return false;
    stream.offset += item->file.offset;
    stream.within = stream_packing(&outer->streams.items[item->stream]);
    *out = (ArchiveIndex){.content = outer->content, .repacked = outer->repacked};
    return add_tar(arena, request, stream, out, err);
}

TextList archive_peek_paths(Arena *arena, Source file, const FileType *type) {
    TextList paths = {0};
    Stream stream = stream_of(type->payload);
    ZipEntries entries;
    Source archive;
    Err unreadable;
    if (type->kind == FILE_TYPE_7Z)
        return source_slice(file, stream.offset, stream.size, &archive, &unreadable)
                   ? repack_list(arena, archive)
                   : paths;
    if (type->kind == FILE_TYPE_TAR && codec_find_window(file, &stream, &unreadable))
        return tar_peek(arena, file, &stream);
    if (type->kind == FILE_TYPE_ZIP && zip_list(arena, file, &entries, &unreadable))
        for (size_t i = 0; i < entries.len; i++)
            list_add(arena, &paths, entries.items[i].name);
    return paths;
}
