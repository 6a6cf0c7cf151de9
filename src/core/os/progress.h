/* A line that shows bytes done, rate and time left. Several threads may add to it. */
#pragma once

#include "core/base/source.h"
#include "core/os/console.h"

#include <stdatomic.h>

typedef struct {
    Console *console;
    const char *verb;
    atomic_uint_least64_t total, done;
    atomic_uint_least64_t skipped; /* done before we began, so left out of the rate */
    atomic_uint_least64_t shown_at;
    uint64_t started_at;
    /* Optional, for work that shares the terminal's one line. It counts while it may not show. */
    bool (*may_show)(const void *self);
    const void *self;
} Progress;

/* `total` may be zero while it is unknown. */
void progress_start(Progress *progress, Console *console, const char *verb, uint64_t total);
/* These accept NULL, for work that shows nothing. */
void progress_add(Progress *progress, uint64_t bytes);
void progress_skip(Progress *progress, uint64_t bytes);
/* Adds to the total, for work that was unknown or must be done again. */
void progress_expect(Progress *progress, uint64_t bytes);
/* Leaves a line with the amount, time and rate, if anything was done. */
void progress_finish(Progress *progress);
/* The same, but a step of a few seconds leaves no line. */
void progress_finish_if_long(Progress *progress);

/* Adds the bytes that are read from `source` to `progress`, up to its size. */
typedef struct {
    Source source;
    Progress *progress;
    uint64_t counted;
} Meter;

/* Borrows `meter`. */
Source meter_source(Meter *meter);

/* Writes from `at` onwards, and adds the bytes to `progress`. */
typedef struct {
    RandomWriter writer;
    uint64_t at;
    Progress *progress;
} WriteCursor;

MUST_USE bool write_cursor_write(WriteCursor *write_cursor, Str bytes, Err *err);
Sink write_cursor_sink(WriteCursor *write_cursor);
