/* Reads binary records from untrusted bytes. A read past the end gives zero or an empty view and
 * sets `failed` for good, so one check covers a whole record. */
#pragma once

#include "core/base/str.h"

typedef struct {
    Str rest;
    bool failed;
} Reader;

Reader reader_over(Str bytes);
Str reader_take(Reader *reader, uint64_t count);
/* An unsigned little-endian number of at most 8 bytes. */
uint64_t reader_le(Reader *reader, size_t bytes);
/* Fills `out`, with zeros after a failure. */
void reader_copy(Reader *reader, void *out, size_t count);
