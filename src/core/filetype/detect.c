#include "core/filetype/detect.h"

#include "core/base/limits.h"
#include "core/base/reader.h"

#include <zlib.h>

#define SEVEN_ZIP_MAGIC "7z\xbc\xaf\x27\x1c"
#define SEVEN_ZIP_HEADER_BYTES 32
#define USTAR_MAGIC_AT 257
#define SCRIPT_BYTES (64 * KIB)
#define MD5_DIGITS 32

static bool find_codec(Str start, Codec *out) {
    static const struct {
        const char *magic;
        Codec codec;
    } kinds[] = {{"\x1f\x8b\x08", CODEC_GZIP},
                 {"\3757zXZ", CODEC_XZ},
                 {"BZh", CODEC_BZIP2},
                 {"\x28\xb5\x2f\xfd", CODEC_ZSTD}};
    *out = CODEC_NONE;
    if (str_starts(str_skip(start, USTAR_MAGIC_AT), "ustar"))
        return true;
    for (size_t i = 0; i < COUNT(kinds); i++)
        *out = str_starts(start, kinds[i].magic) ? kinds[i].codec : *out;
    return *out != CODEC_NONE;
}

static bool is_html(Arena *arena, Str start) {
    Str text = str_from(str_lower(arena, str_head(start, 2 * KIB)));
    str_eat(&text, "\xef\xbb\xbf");
    return str_starts(str_trim_start(text), "<") &&
           (str_has(text, "<!doctype html") || str_has(text, "<html") || str_has(text, "<script") ||
            str_has(text, "<head"));
}

static Str shell_value(Str script, const char *assignment) {
    Str before, rest;
    if (!str_cut(script, assignment, &before, &rest))
        return STR("");
    str_eat(&rest, "\"");
    return str_take_until(&rest, "\"\n");
}

/* The script finds its payload with `head -n LINES`, which from makeself 2.4.3 on is "$skip". */
static uint64_t script_lines(Str script) {
    Str count = shell_value(script, "offset=`head -n ");
    uint64_t lines = 0;
    if (str_is(count, "$skip"))
        count = shell_value(script, "\nskip=");
    return str_to_u64(str_take_while(&count, is_digit), &lines) ? lines : 0;
}

static bool is_zero_digit(char c) { return c == '0'; }

/* The makeself 1.6 of NVIDIA's drivers sums all but the first three lines, not just the payload. */
static void find_sum(Arena *arena, Str start, uint64_t size, FileType *type) {
    Str script = str_head(start, SCRIPT_BYTES), rest = start, line;
    Str md5 = shell_value(script, "\nMD5=");
    type->summed = type->payload;
    if (str_has(script, "md5sum=`tail -n +4 ")) {
        for (int i = 0; i < 3; i++)
            str_next(&rest, '\n', &line);
        type->summed =
            (Packing){.offset = start.len - rest.len, .size = size - (start.len - rest.len)};
    }
    if (md5.len == MD5_DIGITS && !str_all(md5, is_zero_digit) && type->summed.size > 0)
        type->md5 = str_copy(arena, md5);
}

static FileType makeself_type(Arena *arena, Str start) {
    Str script = str_head(start, SCRIPT_BYTES), rest = start, line;
    FileType type = {.kind = FILE_TYPE_MAKESELF,
                     .label = str_copy(arena, shell_value(script, "\nlabel="))};
    uint64_t lines = script_lines(script), size = 0;
    if (lines == 0 || !str_to_u64(shell_value(script, "\nfilesizes="), &size) ||
        size > LIMIT_BUNDLE_BYTES)
        return type;
    while (lines > 0 && str_next(&rest, '\n', &line))
        lines--;
    type.payload = (Packing){.offset = start.len - rest.len, .size = size};
    type.is_readable = find_codec(rest, &type.payload.codec);
    return type;
}

/* The header's checksum tells it from the same bytes in a program that looks for it (7zFormat.txt).
 */
static bool find_seven_zip(Str start, Packing *out) {
    for (size_t at = 0, step = 0;; at++) {
        step = str_find(str_skip(start, at), STR(SEVEN_ZIP_MAGIC));
        if (step == STR_NOT_FOUND)
            return false;
        at += step;
        Reader header = reader_over(str_skip(start, at + 8));
        uint64_t crc = reader_le(&header, 4);
        Str covered = reader_take(&header, SEVEN_ZIP_HEADER_BYTES - 12);
        if (header.failed || crc != crc32(0, (const Bytef *)covered.ptr, (uInt)covered.len))
            continue;
        header = reader_over(covered);
        uint64_t list_at = reader_le(&header, 8), list_size = reader_le(&header, 8);
        *out = (Packing){.offset = at,
                         .size = SEVEN_ZIP_HEADER_BYTES + MIN(list_at, LIMIT_BUNDLE_BYTES) +
                                 MIN(list_size, LIMIT_BUNDLE_BYTES)};
        return true;
    }
}

FileType file_type_of_start(Arena *arena, Str start, uint64_t size) {
    Str script = str_head(start, SCRIPT_BYTES);
    FileType type = {.payload.size = size};
    if (str_starts(start, "#!") && str_has(script, "\nlabel=") &&
        (str_has(script, "\nfilesizes=") || str_has(script, "\nskip="))) {
        type = makeself_type(arena, start);
        find_sum(arena, start, size, &type);
        return type;
    }
    if (find_codec(start, &type.payload.codec))
        type.kind = FILE_TYPE_TAR;
    else if (str_starts(start, "PK\3\4") || str_starts(start, "PK\5\6"))
        type.kind = FILE_TYPE_ZIP;
    else if (str_starts(start, "MZ") || str_starts(start, SEVEN_ZIP_MAGIC))
        type.kind = find_seven_zip(start, &type.payload) ? FILE_TYPE_7Z : FILE_TYPE_OTHER;
    else if (is_html(arena, start))
        type.kind = FILE_TYPE_HTML;
    return type;
}

bool file_type_of(Arena *arena, Source file, FileType *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Str start;
    if (!source_load(&scratch, file, 0, MIN(file.size, FILE_TYPE_START_BYTES), &start, err))
        return false;
    *out = file_type_of_start(arena, start, file.size);
    return true;
}
