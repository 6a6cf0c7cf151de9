#include "core/bundle/framing.h"

#include <inttypes.h>
#include <stdio.h>

/* POSIX.1-2017, pax: "ustar Interchange Format". */
enum {
    NAME_BYTES = 100,
    MODE_AT = 100,
    OWNER_AT = 108,
    GROUP_AT = 116,
    SIZE_AT = 124,
    SIZE_DIGITS = 11,
    TIME_AT = 136,
    CHECKSUM_AT = 148,
    CHECKSUM_BYTES = 8,
    TYPE_AT = 156,
    TARGET_AT = 157,
    MAGIC_AT = 257,
};
/* Headers that describe the next entry: pax's, then GNU's long names. */
#define EXTENSION_TYPES "xgLK"
#define USTAR_SIZE_MAX (8 * GIB - 1)
/* 2000-01-01: fixed so that builds repeat, and late enough for tar and FAT not to complain. */
#define MEMBER_TIME 946684800

/* RFC 8878: the magic number; a 4-byte content size and no checksum; a 128 KiB window. */
#define RAW_FRAME_START "\x28\xb5\x2f\xfd\x80\x38"
#define RAW_BLOCK_BYTES (128 * KIB)

static void put_octal(char *field, size_t digits, uint64_t value) {
    for (size_t i = digits; i > 0; i--, value >>= 3)
        field[i - 1] = (char)('0' + (value & 7));
}

/* The digits may have spaces before them, and a space or a NUL after. */
static uint64_t get_octal(Str field) {
    uint64_t value = 0;
    for (size_t i = 0; i < field.len && field.ptr[i]; i++)
        if (field.ptr[i] != ' ')
            value = value << 3 | (field.ptr[i] & 7);
    return value;
}

/* Its own field counts as spaces. */
static uint32_t checksum_of(const char *block) {
    uint32_t sum = 0;
    for (size_t i = 0; i < TAR_BLOCK; i++)
        sum += (unsigned char)block[i];
    for (size_t i = 0; i < CHECKSUM_BYTES; i++)
        sum += (uint32_t)' ' - (unsigned char)block[CHECKSUM_AT + i];
    return sum;
}

static void add_ustar(Buf *out, const TarEntry *entry, char type) {
    Str name = str_from(entry->name), target = str_from(entry->target);
    char block[TAR_BLOCK] = {0};
    Str magic = STR("ustar\00000");
    memcpy(block, name.ptr, MIN(name.len, NAME_BYTES));
    memcpy(block + TARGET_AT, target.ptr, MIN(target.len, NAME_BYTES));
    put_octal(block + MODE_AT, 7, entry->mode);
    put_octal(block + OWNER_AT, 7, 0);
    put_octal(block + GROUP_AT, 7, 0);
    put_octal(block + SIZE_AT, SIZE_DIGITS, entry->size > USTAR_SIZE_MAX ? 0 : entry->size);
    put_octal(block + TIME_AT, 11, entry->time);
    memset(block + CHECKSUM_AT, ' ', CHECKSUM_BYTES);
    block[TYPE_AT] = type;
    memcpy(block + MAGIC_AT, magic.ptr, magic.len);
    put_octal(block + CHECKSUM_AT, 6, checksum_of(block));
    block[CHECKSUM_AT + 6] = '\0';
    buf_add(out, (Str){block, sizeof block});
}

/* A pax record starts with its own length, the digits of that length included. */
static void add_pax_record(Buf *out, const char *key, const char *value) {
    size_t rest = strlen(key) + strlen(value) + 3, total = rest + 1;
    while (rest + (size_t)snprintf(NULL, 0, "%zu", total) != total)
        total++;
    buf_format(out, "%zu %s=%s\n", total, key, value);
}

void tar_add_entry(Buf *out, const TarEntry *entry) {
    AUTO(buf_free) Buf records = {0}, digits = {0};
    if (strlen(entry->name) > NAME_BYTES)
        add_pax_record(&records, "path", entry->name);
    if (entry->target && strlen(entry->target) > NAME_BYTES)
        add_pax_record(&records, "linkpath", entry->target);
    if (entry->size > USTAR_SIZE_MAX || entry->may_be_huge) {
        buf_format(&digits, "%" PRIu64, entry->size);
        add_pax_record(&records, "size", buf_text(&digits));
    }
    if (records.len) {
        add_ustar(out,
                  &(TarEntry){
                      .name = "PaxHeader", .mode = 0644, .size = records.len, .time = MEMBER_TIME},
                  'x');
        buf_add(out, buf_str(&records));
        buf_add_zeros(out, tar_padding(records.len));
    }
    add_ustar(out, entry, (char)(entry->target ? '2' : entry->is_folder ? '5' : '0'));
}

void tar_add_header(Buf *out, const char *name, uint64_t size, bool executable) {
    tar_add_entry(out, &(TarEntry){.name = name,
                                   .mode = executable ? 0755 : 0644,
                                   .size = size,
                                   .time = MEMBER_TIME});
}

size_t tar_padding(uint64_t size) { return (TAR_BLOCK - size % TAR_BLOCK) % TAR_BLOCK; }

static uint64_t size_in(Str header) {
    return get_octal(str_head(str_skip(header, SIZE_AT), SIZE_DIGITS));
}

bool tar_skim_header(Str block, uint64_t *following_bytes, bool *is_entry) {
    if (block.len != TAR_BLOCK ||
        get_octal((Str){block.ptr + CHECKSUM_AT, CHECKSUM_BYTES}) != checksum_of(block.ptr))
        return false;
    uint64_t size = size_in(block);
    *following_bytes = size + tar_padding(size);
    *is_entry = !memchr(EXTENSION_TYPES, block.ptr[TYPE_AT], sizeof EXTENSION_TYPES - 1);
    return true;
}

Str tar_take_member(Reader *reader) {
    uint64_t size = size_in(reader_take(reader, TAR_BLOCK));
    Str content = reader_take(reader, size);
    reader_take(reader, tar_padding(size));
    return content;
}

uint64_t raw_frame_size(uint64_t content_size) {
    uint64_t blocks = (content_size + RAW_BLOCK_BYTES - 1) / RAW_BLOCK_BYTES;
    return RAW_FRAME_HEADER_BYTES + blocks * RAW_BLOCK_HEADER_BYTES + content_size;
}

void raw_frame_start(Buf *out, uint64_t content_size) {
    buf_add(out, STR(RAW_FRAME_START));
    buf_add_le(out, content_size, 4);
}

void raw_frame_continue(Buf *out, Str bytes, uint64_t at, uint64_t content_size) {
    while (bytes.len) {
        uint64_t left = content_size - at;
        if (at % RAW_BLOCK_BYTES == 0)
            buf_add_le(out, MIN(left, RAW_BLOCK_BYTES) << 3 | (left <= RAW_BLOCK_BYTES),
                       RAW_BLOCK_HEADER_BYTES);
        Str part = str_head(bytes, RAW_BLOCK_BYTES - at % RAW_BLOCK_BYTES);
        buf_add(out, part);
        bytes = str_skip(bytes, part.len);
        at += part.len;
    }
}

void raw_frame_add(Buf *out, Str content) {
    raw_frame_start(out, content.len);
    raw_frame_continue(out, content, 0, content.len);
}

bool raw_frame_parse_header(Str header, uint64_t *content_size) {
    if (!str_eat(&header, RAW_FRAME_START))
        return false;
    Reader reader = reader_over(header);
    *content_size = reader_le(&reader, 4);
    return !reader.failed;
}

Str raw_frame_content(Arena *arena, Str frame, size_t content_size) {
    char *content = ARENA_NEW(arena, char, content_size + 1);
    Reader reader = reader_over(str_skip(frame, RAW_FRAME_HEADER_BYTES));
    for (size_t at = 0; at < content_size; at += RAW_BLOCK_BYTES) {
        reader_take(&reader, RAW_BLOCK_HEADER_BYTES);
        reader_copy(&reader, content + at, MIN(RAW_BLOCK_BYTES, content_size - at));
    }
    return (Str){content, content_size};
}
