#include "core/os/progress.h"

#include "core/base/text.h"
#include "core/os/process.h"

#define TERMINAL_INTERVAL_MS 100
#define LOG_INTERVAL_MS 5000

void progress_start(Progress *progress, Console *console, const char *verb, uint64_t total) {
    uint64_t now = os_milliseconds();
    console_substep(console, verb);
    *progress = (Progress){
        .console = console, .verb = verb, .total = total, .shown_at = now, .started_at = now};
}

static uint64_t bytes_per_second(const Progress *progress, uint64_t now) {
    return progress->done * 1000 / MAX(now - progress->started_at, 1);
}

void progress_add(Progress *progress, uint64_t bytes) {
    if (!progress)
        return;
    progress->done += bytes;
    uint64_t shown_at = progress->shown_at, now = os_milliseconds();
    uint64_t interval = progress->console->terminal ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS;
    if (now - shown_at < interval ||
        !atomic_compare_exchange_strong(&progress->shown_at, &shown_at, now) ||
        (progress->may_show && !progress->may_show(progress->self)))
        return;
    uint64_t reached = progress->done + progress->skipped, total = progress->total;
    uint64_t rate = bytes_per_second(progress, now);
    AUTO(arena_free) Arena scratch = {0};
    const char *verb = msg_translate(&scratch, progress->verb);
    Label done = size_label(reached), speed = size_label(rate);
    console_transient(progress->console,
                      total >= reached && rate > 0
                          ? msg_localize(&scratch, "%s %s of %s, %s/s, %s left", verb, done.text,
                                         size_label(total).text, speed.text,
                                         duration_label((total - reached) / rate + 1).text)
                          : msg_localize(&scratch, "%s %s, %s/s", verb, done.text, speed.text));
}

void progress_skip(Progress *progress, uint64_t bytes) {
    if (progress)
        progress->skipped += bytes;
}

void progress_expect(Progress *progress, uint64_t bytes) {
    if (progress)
        progress->total += bytes;
}

void progress_finish_if_long(Progress *progress) {
    if (os_milliseconds() - progress->started_at >= LOG_INTERVAL_MS)
        progress_finish(progress);
    console_substep(progress->console, NULL);
}

void progress_finish(Progress *progress) {
    AUTO(arena_free) Arena scratch = {0};
    uint64_t now = os_milliseconds();
    console_substep(progress->console, NULL);
    if (progress->done > 0)
        console_status(progress->console, "%s %s took %s (%s/s)",
                       msg_translate(&scratch, progress->verb), size_label(progress->done).text,
                       duration_label((now - progress->started_at + 999) / 1000).text,
                       size_label(bytes_per_second(progress, now)).text);
}

static bool read_metered(void *self, uint64_t offset, void *out, size_t count, Err *err) {
    Meter *meter = self;
    uint64_t fresh = MIN(count, meter->source.size - meter->counted);
    meter->counted += fresh;
    progress_add(meter->progress, fresh);
    return source_read(meter->source, offset, out, count, err);
}

Source meter_source(Meter *meter) {
    return (Source){.read_at = read_metered, .self = meter, .start = 0, .size = meter->source.size};
}

bool write_cursor_write(WriteCursor *write_cursor, Str bytes, Err *err) {
    write_cursor->at += bytes.len;
    progress_add(write_cursor->progress, bytes.len);
    return write_cursor->writer.write_at(write_cursor->writer.self, write_cursor->at - bytes.len,
                                         bytes, err);
}

static bool write_with_write_cursor(void *write_cursor, Str bytes, Err *err) {
    return write_cursor_write(write_cursor, bytes, err);
}

Sink write_cursor_sink(WriteCursor *write_cursor) {
    return (Sink){write_with_write_cursor, write_cursor};
}
