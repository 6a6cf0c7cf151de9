/* What the user sees. All text is translated and escaped on its way out, and every call is
 * thread-safe. */
#pragma once

#include "core/base/buf.h"
#include "core/os/thread.h"

/* For console_row: where the text starts, after short labels and after longer ones. */
enum { ROW_MARGIN = 11, WIDE_ROW_MARGIN = 13 };

typedef struct {
    bool quiet, no_results;
    bool terminal, colour;
    bool progress_showing;
    const char *step, *substep;
    uint64_t step_started_at, shown_at;
    OsMutex *mutex;
} Console;

Console *console_new(Arena *arena);
/* Names what the program does now, and gives the earlier name. A terminal shows it, with its time,
 * after a second with no other output. NULL shows nothing, for while others use the terminal. */
const char *console_step(Console *console, const char *step);
/* Shows this name in its place, until it is called with NULL. */
void console_substep(Console *console, const char *substep);

/* These write lines to standard error. --quiet silences the first two. */
PRINTF_LIKE(2, 3) void console_status(Console *console, const char *format, ...);
PRINTF_LIKE(2, 3) void console_note(Console *console, const char *format, ...);
PRINTF_LIKE(2, 3) void console_warn(Console *console, const char *format, ...);
void console_error(Console *console, const Err *err);
/* A line on standard output, unless `no_results`. */
PRINTF_LIKE(2, 3) void console_result(Console *console, const char *format, ...);

/* The same with a label, and the text's lines from column `margin` on. */
PRINTF_LIKE(4, 5)
void console_row(Console *console, size_t margin, const char *label, const char *format, ...);

/* Whether someone is there to answer. */
bool console_can_ask(const Console *console);
/* True only if the user types "yes". */
PRINTF_LIKE(2, 3) bool console_confirm(Console *console, const char *format, ...);

/* The line that the user types, trimmed; NULL if there is none. */
PRINTF_LIKE(3, 4) const char *console_ask(Console *console, Arena *arena, const char *format, ...);

/* Shows `line`, which msg_localize made, until the next output replaces it; without a terminal it
 * is a line like any other.
 */
void console_transient(Console *console, const char *line);
