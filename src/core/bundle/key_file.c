#include "core/bundle/key_file.h"

#include "core/base/text.h"

#include <sodium.h>

#define KEY_FILE_MAX (64 * KIB)

void add_base64_line(Buf *out, Str bytes) {
    size_t room = sodium_base64_ENCODED_LEN(bytes.len, sodium_base64_VARIANT_ORIGINAL);
    char *text = buf_extend(out, room);
    sodium_bin2base64(text, room, (const unsigned char *)bytes.ptr, bytes.len,
                      sodium_base64_VARIANT_ORIGINAL);
    text[room - 1] = '\n';
}

Reader decode_base64(Str line, Buf *storage) {
    size_t len = 0;
    unsigned char *bytes = (unsigned char *)buf_extend(storage, line.len);
    bool failed = sodium_base642bin(bytes, line.len, line.ptr, line.len, NULL, &len, NULL,
                                    sodium_base64_VARIANT_ORIGINAL) != 0;
    return (Reader){{(const char *)bytes, len}, failed};
}

bool read_to_end(const Reader *reader) { return !reader->failed && reader->rest.len == 0; }

Str key_line(Str text) {
    Str line = STR("");
    while (str_next(&text, '\n', &line)) {
        line = str_trim(line);
        if (line.len && !str_starts(line, UNTRUSTED_PREFIX))
            break;
    }
    return line;
}

bool read_key_file(Arena *arena, const char *path, Str *text, Err *err) {
    if (!os_read_file(arena, path, KEY_FILE_MAX, text, err))
        return false;
    *text = text_plain_spaces(arena, text_decode(arena, *text));
    return true;
}

bool write_key_file(const char *path, Str text, OsMode mode, Err *err) {
    AUTO(os_temp_discard) OsTemp temp = {0};
    return os_temp_open(&temp, path, mode, err) && os_file_write(&temp.file, text, err) &&
           os_temp_commit_new(&temp, err);
}
