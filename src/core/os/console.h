/* What the user sees. All text is escaped on its way out, and every call is thread-safe. */
#pragma once

#include "core/base/buf.h"
#include "core/os/thread.h"

typedef struct {
    bool quiet, no_results;
    bool terminal, colour;
    bool progress_showing;
    OsMutex *mutex;
} Console;

Console *console_new(Arena *arena);

/* These write lines to standard error. --quiet silences the first two. */
PRINTF_LIKE(2, 3) void console_status(Console *console, const char *format, ...);
PRINTF_LIKE(2, 3) void console_note(Console *console, const char *format, ...);
PRINTF_LIKE(2, 3) void console_warn(Console *console, const char *format, ...);
void console_error(Console *console, const Err *err);
/* A line on standard output, unless `no_results`. */
PRINTF_LIKE(2, 3) void console_result(Console *console, const char *format, ...);

/* Whether someone is there to answer. */
bool console_can_ask(const Console *console);
/* True only if the user types "yes". */
PRINTF_LIKE(2, 3) bool console_confirm(Console *console, const char *format, ...);

/* The line that the user types, trimmed; NULL if there is none. */
PRINTF_LIKE(3, 4) const char *console_ask(Console *console, Arena *arena, const char *format, ...);

/* Shows `line` until the next output replaces it; without a terminal it is a line like any other.
 */
void console_transient(Console *console, const char *line);
