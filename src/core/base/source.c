#include "core/base/source.h"

#include "core/base/limits.h"

#define CHUNK_BYTES (256 * KIB)

bool source_slice(Source source, uint64_t offset, uint64_t size, Source *out, Err *err) {
    if (offset > source.size || size > source.size - offset)
        return err_set(err, ERR_INTEGRITY, "the data ends too early");
    *out = (Source){.read_at = source.read_at,
                    .self = source.self,
                    .start = source.start + offset,
                    .size = size};
    return true;
}

bool source_read(Source source, uint64_t offset, void *out, size_t count, Err *err) {
    Source range;
    return source_slice(source, offset, count, &range, err) &&
           (count == 0 || range.read_at(range.self, range.start, out, count, err));
}

bool source_load(Arena *arena, Source source, uint64_t offset, size_t count, Str *out, Err *err) {
    char *bytes = ARENA_NEW(arena, char, count + 1);
    *out = (Str){bytes, count};
    return source_read(source, offset, bytes, count, err);
}

static bool read_memory(void *self, uint64_t offset, void *out, size_t count, Err *err) {
    (void)err;
    memcpy(out, ((const Str *)self)->ptr + offset, count);
    return true;
}

Source source_over(Str *bytes) {
    return (Source){.read_at = read_memory, .self = bytes, .size = bytes->len};
}

static bool add_to_buf(void *buf, Str bytes, Err *err) {
    (void)err;
    buf_add(buf, bytes);
    return true;
}

Sink buf_sink(Buf *buf) { return (Sink){add_to_buf, buf}; }

bool source_copy(Source source, Sink sink, Err *err) {
    AUTO(buf_free) Buf chunk = {0};
    for (uint64_t at = 0; at < source.size; at += chunk.len) {
        size_t count = MIN(CHUNK_BYTES, source.size - at);
        chunk.len = 0;
        if (!source_read(source, at, buf_extend(&chunk, count), count, err) ||
            !sink.write(sink.self, buf_str(&chunk), err))
            return false;
    }
    return true;
}

bool lines_next(LineReader *lines, Str *line, Err *err) {
    size_t searched = 0;
    for (;;) {
        Str unread = str_skip(buf_str(&lines->pending), lines->consumed);
        size_t newline = str_find(str_skip(unread, searched), STR("\n"));
        size_t count = MIN(CHUNK_BYTES, lines->source.size - lines->position);
        if (newline != STR_NOT_FOUND || count == 0) {
            size_t len = newline == STR_NOT_FOUND ? unread.len : searched + newline;
            *line = unread.len ? str_head(unread, len) : (Str){0};
            lines->consumed += MIN(len + 1, unread.len);
            lines->number++;
            return true;
        }
        if (unread.len > LIMIT_DOCUMENT_BYTES)
            return err_set(err, ERR_INTEGRITY, "a line is longer than the limit of 64 MiB");
        searched = unread.len;
        buf_drop_front(&lines->pending, lines->consumed);
        lines->consumed = 0;
        char *room = buf_extend(&lines->pending, count);
        if (!source_read(lines->source, lines->position, room, count, err))
            return false;
        lines->position += count;
    }
}

void lines_free(LineReader *lines) { buf_free(&lines->pending); }
