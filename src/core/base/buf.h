/* Buf owns bytes and grows. Zero is a valid empty value. */
#pragma once

#include "core/base/str.h"

typedef struct {
    char *ptr;
    size_t len, cap;
} Buf;

/* Lengthens the buffer by `count` bytes, and returns them for the caller to fill. */
char *buf_extend(Buf *buf, size_t count);
void buf_add(Buf *buf, Str s);
void buf_add_text(Buf *buf, const char *text);
void buf_add_char(Buf *buf, char c);
void buf_add_zeros(Buf *buf, size_t count);
/* The low `bytes` bytes of `value`, least significant first. */
void buf_add_le(Buf *buf, uint64_t value, size_t bytes);
PRINTF_LIKE(2, 3) void buf_format(Buf *buf, const char *format, ...);
PRINTF_LIKE(2, 0) void buf_vformat(Buf *buf, const char *format, va_list args);
void buf_drop_front(Buf *buf, size_t count);

Str buf_str(const Buf *buf);
/* Terminated; valid until the buffer next changes. */
const char *buf_text(Buf *buf);
void buf_free(Buf *buf);
