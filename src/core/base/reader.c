#include "core/base/reader.h"

Reader reader_over(Str bytes) { return (Reader){.rest = bytes}; }

Str reader_take(Reader *reader, uint64_t count) {
    if (reader->failed || count > reader->rest.len) {
        reader->failed = true;
        return STR("");
    }
    Str taken = str_head(reader->rest, count);
    reader->rest = str_skip(reader->rest, count);
    return taken;
}

uint64_t reader_le(Reader *reader, size_t bytes) {
    Str field = reader_take(reader, bytes);
    uint64_t value = 0;
    for (size_t i = field.len; i > 0; i--)
        value = value << 8 | (unsigned char)field.ptr[i - 1];
    return value;
}

void reader_copy(Reader *reader, void *out, size_t count) {
    Str field = reader_take(reader, count);
    memset(out, 0, count);
    if (field.len)
        memcpy(out, field.ptr, field.len);
}
