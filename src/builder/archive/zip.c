#include "builder/archive/zip.h"

#include "builder/archive/examine.h"
#include "core/base/limits.h"
#include "core/base/reader.h"
#include "core/base/timestamp.h"
#include "core/codec/decoder.h"

#define END_MAGIC "PK\5\6"
#define END_BYTES 22
#define COMMENT_MAX 65535
#define LOCATOR_MAGIC "PK\6\7"
#define LOCATOR_BYTES 20
#define END64_MAGIC "PK\6\6"
#define END64_BYTES 56
#define CENTRAL_MAGIC "PK\1\2"
#define LOCAL_MAGIC "PK\3\4"
#define LOCAL_BYTES 30
#define ZIP64_EXTRA 1
#define IN_ZIP64_EXTRA UINT32_MAX

enum { STORED = 0, DEFLATED = 8, BZIP2 = 12, LZMA = 14 };

typedef struct {
    uint64_t offset, size;
} Directory;

static bool fail_damaged(Err *err, const char *what) {
    return err_set(err, ERR_INTEGRITY, "it is not a valid zip file: %s", what);
}

static bool read_end64(Source zip, Str locator, Directory *directory, Err *err) {
    char bytes[END64_BYTES];
    Reader reader = reader_over(str_skip(locator, 8));
    if (!source_read(zip, reader_le(&reader, 8), bytes, sizeof bytes, err))
        return false;
    reader = reader_over((Str){bytes, sizeof bytes});
    if (!str_starts(reader_take(&reader, 40), END64_MAGIC))
        return fail_damaged(err, N_("its zip64 end record is missing"));
    directory->size = reader_le(&reader, 8);
    directory->offset = reader_le(&reader, 8);
    return true;
}

static bool find_directory(Arena *arena, Source zip, Directory *directory, Err *err) {
    size_t count = MIN(zip.size, LOCATOR_BYTES + END_BYTES + COMMENT_MAX);
    Str tail;
    if (!source_load(arena, zip, zip.size - count, count, &tail, err))
        return false;
    for (size_t from_end = END_BYTES; from_end <= tail.len; from_end++) {
        size_t at = tail.len - from_end;
        Reader reader = reader_over(str_skip(tail, at));
        if (!str_starts(reader_take(&reader, 12), END_MAGIC))
            continue;
        directory->size = reader_le(&reader, 4);
        directory->offset = reader_le(&reader, 4);
        Str locator = at >= LOCATOR_BYTES ? str_skip(tail, at - LOCATOR_BYTES) : STR("");
        return !str_starts(locator, LOCATOR_MAGIC) || read_end64(zip, locator, directory, err);
    }
    return fail_damaged(err, N_("it has no end record"));
}

/* A zip's times have no zone; reading them as UTC keeps builds the same everywhere. */
static uint64_t seconds_since_1970(uint64_t dos_date, uint64_t dos_time) {
    uint64_t month = MIN(MAX(dos_date >> 5 & 15, 1), 12);
    return timestamp_of_day(1980 + (dos_date >> 9), month, MAX(dos_date & 31, 1)) +
           (dos_time >> 11) * 3600 + (dos_time >> 5 & 63) * 60 + (dos_time & 31) * 2;
}

static bool read_zip64_fields(Str extra, ZipEntry *entry) {
    uint64_t *fields[] = {&entry->size, &entry->stored_size, &entry->header_offset};
    for (Reader blocks = reader_over(extra); !blocks.failed && blocks.rest.len >= 4;) {
        uint64_t id = reader_le(&blocks, 2);
        Reader block = reader_over(reader_take(&blocks, reader_le(&blocks, 2)));
        for (size_t i = 0; id == ZIP64_EXTRA && i < COUNT(fields); i++)
            if (*fields[i] == IN_ZIP64_EXTRA)
                *fields[i] = reader_le(&block, 8);
        if (block.failed)
            return false;
    }
    return true;
}

static bool read_entry(Arena *arena, Reader *reader, ZipEntry *entry) {
    bool has_magic = str_starts(reader_take(reader, 8), CENTRAL_MAGIC);
    entry->encrypted = reader_le(reader, 2) & 1;
    entry->method = (uint16_t)reader_le(reader, 2);
    uint64_t dos_time = reader_le(reader, 2);
    entry->time = seconds_since_1970(reader_le(reader, 2), dos_time);
    entry->crc = (uint32_t)reader_le(reader, 4);
    entry->stored_size = reader_le(reader, 4);
    entry->size = reader_le(reader, 4);
    uint64_t name_len = reader_le(reader, 2);
    uint64_t extra_len = reader_le(reader, 2);
    uint64_t comment_len = reader_le(reader, 2);
    reader_take(reader, 4);
    uint64_t mode = reader_le(reader, 4) >> 16;
    entry->executable = (mode & 0111) != 0;
    entry->is_link = (mode & 0170000) == 0120000;
    entry->header_offset = reader_le(reader, 4);
    entry->name = str_copy(arena, reader_take(reader, name_len));
    bool sizes_read = read_zip64_fields(reader_take(reader, extra_len), entry);
    reader_take(reader, comment_len);
    return has_magic && sizes_read && !reader->failed && strlen(entry->name) == name_len;
}

static int by_offset(const void *a, const void *b) {
    return COMPARE(((const ZipEntry *)a)->header_offset, ((const ZipEntry *)b)->header_offset);
}

bool zip_list(Arena *arena, Source zip, ZipEntries *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Directory directory = {0};
    Str bytes;
    if (!find_directory(&scratch, zip, &directory, err))
        return false;
    if (directory.size > LIMIT_DOCUMENT_BYTES)
        return fail_damaged(err, N_("its list of files is over the limit of 64 MiB"));
    if (!source_load(&scratch, zip, directory.offset, directory.size, &bytes, err))
        return false;
    *out = (ZipEntries){0};
    for (Reader reader = reader_over(bytes); reader.rest.len > 0;) {
        ZipEntry entry = {0};
        if (!read_entry(arena, &reader, &entry) || entry.header_offset > directory.offset)
            return fail_damaged(err, N_("its list of files is damaged"));
        VEC_PUSH(arena, out, entry);
    }
    VEC_SORT(out, by_offset);
    for (size_t i = 0; i < out->len; i++) {
        uint64_t next = i + 1 < out->len ? out->items[i + 1].header_offset : directory.offset;
        out->items[i].room = next - out->items[i].header_offset;
    }
    return true;
}

bool zip_has_codec(const ZipEntry *entry) {
    return !entry->encrypted && (entry->method == STORED || entry->method == DEFLATED ||
                                 entry->method == BZIP2 || entry->method == LZMA);
}

/* A tool that streams the file goes by this copy of the name. */
static bool check_local_name(Source zip, const ZipEntry *entry, size_t length, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Str name;
    return source_load(&scratch, zip, entry->header_offset + LOCAL_BYTES, length, &name, err) &&
           (text_equal(str_replace(&scratch, name, "\\", "/"),
                       str_replace(&scratch, str_from(entry->name), "\\", "/")) ||
            fail_damaged(err, N_("an entry has two names")));
}

bool zip_locate(Source zip, const ZipEntry *entry, Stream *stream, Err *err) {
    char bytes[LOCAL_BYTES];
    if (!source_read(zip, entry->header_offset, bytes, sizeof bytes, err))
        return false;
    Reader reader = reader_over((Str){bytes, sizeof bytes});
    if (!str_starts(reader_take(&reader, 26), LOCAL_MAGIC))
        return fail_damaged(err, N_("an entry's header is missing"));
    size_t name_length = reader_le(&reader, 2);
    uint64_t header_size = LOCAL_BYTES + name_length + reader_le(&reader, 2);
    if (header_size > entry->room || entry->stored_size > entry->room - header_size)
        return fail_damaged(err, N_("two entries overlap"));
    if (!check_local_name(zip, entry, name_length, err))
        return false;
    if (!zip_has_codec(entry))
        return err_set(err, ERR_INTEGRITY, "'%s' is encrypted, or packed with the zip method %u",
                       entry->name, entry->method);
    stream->offset = entry->header_offset + header_size;
    stream->size = entry->stored_size;
    stream->codec = entry->method == STORED     ? CODEC_NONE
                    : entry->method == DEFLATED ? CODEC_DEFLATE
                    : entry->method == BZIP2    ? CODEC_BZIP2
                                                : CODEC_ZIP_LZMA;
    return codec_find_window(zip, stream, err);
}

bool zip_scan(Arena *arena, Source zip, const ZipEntry *entry, bool keep_content,
              BinaryBuffer *binary_buffer, Stream *stream, Scanned *out, Err *err) {
    AUTO(examiner_free) Examiner examiner = {0};
    AUTO(decoder_close) Decoder decoder = {0};
    *out = (Scanned){.path = entry->name,
                     .executable = entry->executable,
                     .time = entry->time,
                     .size = entry->size};
    stream->has_crc32 = entry->stored_size > 0;
    stream->crc32 = entry->crc;
    if (!zip_locate(zip, entry, stream, err) ||
        !examiner_start(&examiner, out, keep_content, binary_buffer, err) ||
        !decoder_open(&decoder, zip, stream, err))
        return false;
    for (Str chunk; stream->size > 0 && examiner.seen <= entry->size;) {
        if (!decoder_next(&decoder, UINT64_MAX, &chunk, err))
            return err_wrap(err, "%s", entry->name);
        if (chunk.len == 0)
            break;
        if (!examiner_add(&examiner, chunk, err))
            return false;
    }
    if (!examiner_finish(&examiner, arena, err))
        return false;
    return examiner.seen == entry->size ||
           err_set(err, ERR_INTEGRITY, "'%s' does not match its size", entry->name);
}
