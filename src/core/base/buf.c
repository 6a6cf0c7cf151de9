#include "core/base/buf.h"

#include <stdio.h>
#include <stdlib.h>

char *buf_extend(Buf *buf, size_t count) {
    if (count > SIZE_MAX / 4 - buf->len)
        return memory_check(NULL);
    size_t needed = buf->len + count + 1; /* room for buf_text's terminator */
    if (!buf->ptr || needed > buf->cap) {
        buf->cap = MAX(needed, MAX(64, buf->cap * 2));
        buf->ptr = memory_check(realloc(buf->ptr, buf->cap));
    }
    buf->len += count;
    return buf->ptr + buf->len - count;
}

void buf_add(Buf *buf, Str s) {
    if (s.len)
        memcpy(buf_extend(buf, s.len), s.ptr, s.len);
}

void buf_add_text(Buf *buf, const char *text) { buf_add(buf, str_from(text)); }

void buf_add_char(Buf *buf, char c) { *buf_extend(buf, 1) = c; }

void buf_add_zeros(Buf *buf, size_t count) { memset(buf_extend(buf, count), 0, count); }

void buf_add_le(Buf *buf, uint64_t value, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        buf_add_char(buf, (char)(value >> (8 * i) & 0xff));
}

void buf_vformat(Buf *buf, const char *format, va_list args) {
    char short_text[256]; /* so that most texts are formatted only once */
    va_list again;
    va_copy(again, args);
    int len = vsnprintf(short_text, sizeof short_text, format, again);
    va_end(again);
    if (len >= (int)sizeof short_text)
        vsnprintf(buf_extend(buf, (size_t)len), (size_t)len + 1, format, args);
    else if (len > 0)
        buf_add(buf, (Str){short_text, (size_t)len});
}

void buf_format(Buf *buf, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buf_vformat(buf, format, args);
    va_end(args);
}

void buf_drop_front(Buf *buf, size_t count) {
    count = MIN(count, buf->len);
    buf->len -= count;
    if (count && buf->len)
        memmove(buf->ptr, buf->ptr + count, buf->len);
}

Str buf_str(const Buf *buf) { return buf->ptr ? (Str){buf->ptr, buf->len} : STR(""); }

const char *buf_text(Buf *buf) {
    *buf_extend(buf, 0) = '\0';
    return buf->ptr;
}

void buf_free(Buf *buf) {
    free(buf->ptr);
    *buf = (Buf){0};
}
