#include "core/os/console.h"

#include "core/base/text.h"
#include "core/os/process.h"
#include "core/os/terminal.h"

#define CLEAR_LINE "\r\033[K"

typedef struct {
    const char *label, *colour;
} Level;

static const Level plain = {"", ""}, note = {"note: ", "36"}, warning = {"warning: ", "33"},
                   error = {"error: ", "31"}, hint = {"hint: ", "32"};

Console *console_new(Arena *arena) {
    Console *console = ARENA_NEW(arena, Console, 1);
    console->terminal = os_takes_escapes();
    console->colour = console->terminal && !os_env("NO_COLOR");
    console->mutex = os_mutex_new(arena);
    return console;
}

static void show(Console *console, FILE *stream, Level level, Str text, const char *ending) {
    AUTO(buf_free) Buf line = {0};
    if (console->colour && level.label[0])
        buf_format(&line, "\033[1;%sm%s\033[0m", level.colour, level.label);
    else
        buf_add_text(&line, level.label);
    text_escape(&line, text);
    buf_add_text(&line, ending);
    AUTO(os_unlock) OsMutex *held = os_lock(console->mutex);
    if (console->progress_showing)
        os_print(stderr, CLEAR_LINE);
    console->progress_showing = ending[0] == '\0';
    os_print(stream, buf_text(&line));
    fflush(stream);
}

PRINTF_LIKE(5, 0)
static void show_formatted(Console *console, FILE *stream, Level level, const char *ending,
                           const char *format, va_list args) {
    AUTO(buf_free) Buf text = {0};
    buf_vformat(&text, format, args);
    show(console, stream, level, buf_str(&text), ending);
}

#define SHOW_ARGUMENTS(stream, level, ending)                                                      \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        show_formatted(console, stream, level, ending, format, args);                              \
        va_end(args);                                                                              \
    } while (0)

void console_status(Console *console, const char *format, ...) {
    if (!console->quiet)
        SHOW_ARGUMENTS(stderr, plain, "\n");
}

void console_note(Console *console, const char *format, ...) {
    if (!console->quiet)
        SHOW_ARGUMENTS(stderr, note, "\n");
}

void console_warn(Console *console, const char *format, ...) {
    SHOW_ARGUMENTS(stderr, warning, "\n");
}

void console_result(Console *console, const char *format, ...) {
    if (!console->no_results)
        SHOW_ARGUMENTS(stdout, plain, "\n");
}

void console_error(Console *console, const Err *err) {
    show(console, stderr, error, str_from(err->text), "\n");
    if (err->hint[0])
        show(console, stderr, hint, str_from(err->hint), "\n");
}

bool console_can_ask(const Console *console) {
    return !console->quiet && os_is_terminal(stdin) && os_is_terminal(stderr);
}

bool console_confirm(Console *console, const char *format, ...) {
    SHOW_ARGUMENTS(stderr, plain, " [yes/no] ");
    AUTO(arena_free) Arena scratch = {0};
    return str_is_any_case(str_trim(str_from(os_read_line(&scratch))), "yes");
}

const char *console_ask(Console *console, Arena *arena, const char *format, ...) {
    SHOW_ARGUMENTS(stderr, plain, " ");
    const char *line = os_read_line(arena);
    return line ? str_copy(arena, str_trim(str_from(line))) : NULL;
}

void console_transient(Console *console, const char *line) {
    if (!console->quiet)
        show(console, stderr, plain, str_from(line), console->terminal ? "" : "\n");
}
