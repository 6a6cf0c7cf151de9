/* Bytes that can be read at any offset, wherever they lie: a file, a bundle's frames, a server. */
#pragma once

#include "core/base/buf.h"
#include "core/base/err.h"

typedef struct {
    bool (*read_at)(void *self, uint64_t offset, void *out, size_t count, Err *err);
    void *self;
    uint64_t start; /* added to every offset */
    uint64_t size;
} Source;

/* Reads exactly `count` bytes. A range past the end fails with ERR_INTEGRITY. */
MUST_USE bool source_read(Source source, uint64_t offset, void *out, size_t count, Err *err);
/* The same, into a terminated copy in `arena`. The caller caps `count`. */
MUST_USE bool source_load(Arena *arena, Source source, uint64_t offset, size_t count, Str *out,
                          Err *err);
MUST_USE bool source_slice(Source source, uint64_t offset, uint64_t size, Source *out, Err *err);
/* Borrows `*bytes`. */
Source source_over(Str *bytes);

/* Where bytes go. */
typedef struct {
    bool (*write)(void *self, Str bytes, Err *err);
    void *self;
} Sink;

Sink buf_sink(Buf *buf);
MUST_USE bool source_copy(Source source, Sink sink, Err *err);

/* Where bytes go at any offset, from several threads. */
typedef struct {
    bool (*write_at)(void *self, uint64_t offset, Str bytes, Err *err);
    void *self;
} RandomWriter;

/* Gives a source's lines one at a time. Set `source` and leave the rest zero. */
typedef struct {
    Source source;
    uint64_t position;
    uint64_t number;
    Buf pending;
    size_t consumed;
} LineReader;

/* `*line` is valid until the next call, and its pointer is NULL at the end. */
MUST_USE bool lines_next(LineReader *lines, Str *line, Err *err);
void lines_free(LineReader *lines);
