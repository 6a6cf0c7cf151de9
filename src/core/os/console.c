#include "core/os/console.h"

#include "core/base/columns.h"
#include "core/base/text.h"
#include "core/os/process.h"
#include "core/os/terminal.h"

#define CLEAR_LINE "\r\033[K"
#define SILENCE_MS 900
#define TICK_MS 250

typedef struct {
    const char *label, *colour;
    size_t margin; /* the label is padded to this */
    bool hangs;    /* later lines start under the first one's text */
} Level;

static const Level plain = {"", NULL}, note = {N_("note: "), "36", .hangs = true},
                   warning = {N_("warning: "), "33"}, error = {N_("error: "), "31"},
                   hint = {N_("hint: "), "32"};

static void break_silence(void *self) {
    Console *console = self;
    AUTO(os_unlock) OsMutex *held = os_lock(console->mutex);
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf line = {0};
    uint64_t now = os_milliseconds();
    if (!console->step || console->quiet || now - console->shown_at < SILENCE_MS)
        return;
    buf_format(&line, CLEAR_LINE "%s (%s)",
               msg_translate(&scratch, console->substep ? console->substep : console->step),
               duration_label((now - console->step_started_at + 500) / 1000).text);
    os_print(stderr, buf_text(&line));
    fflush(stderr);
    console->progress_showing = true;
    console->shown_at = now;
}

const char *console_step(Console *console, const char *step) {
    AUTO(os_unlock) OsMutex *held = os_lock(console->mutex);
    const char *earlier = console->step;
    console->step = step;
    console->substep = NULL;
    console->step_started_at = os_milliseconds();
    if (!earlier)
        console->shown_at = console->step_started_at;
    if (!step && console->progress_showing) {
        os_print(stderr, CLEAR_LINE);
        fflush(stderr);
        console->progress_showing = false;
    }
    return earlier;
}

void console_substep(Console *console, const char *substep) {
    AUTO(os_unlock) OsMutex *held = os_lock(console->mutex);
    console->substep = substep;
}

Console *console_new(Arena *arena) {
    Console *console = ARENA_NEW(arena, Console, 1);
    console->terminal = os_takes_escapes();
    console->colour = console->terminal && !os_env("NO_COLOR");
    console->mutex = os_mutex_new(arena);
    if (console->terminal)
        os_repeat(arena, TICK_MS, break_silence, console);
    return console;
}

static void show(Console *console, FILE *stream, Level level, const char *text,
                 const char *ending) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf line = {0};
    const char *label = text_pad(&scratch, msg_translate(&scratch, level.label), level.margin);
    if (console->colour && level.colour)
        buf_format(&line, "\033[1;%sm%s\033[0m", level.colour, label);
    else
        buf_add_text(&line, label);
    if (level.hangs)
        text = str_replace(&scratch, str_from(text), "\n",
                           str_format(&scratch, "\n%*s", (int)text_width(str_from(label)), ""));
    text_escape(&line, str_from(text));
    buf_add_text(&line, ending);
    AUTO(os_unlock) OsMutex *held = os_lock(console->mutex);
    if (console->progress_showing)
        os_print(stderr, CLEAR_LINE);
    console->progress_showing = ending[0] == '\0';
    console->shown_at = stream == stderr ? os_milliseconds() : console->shown_at;
    os_print(stream, buf_text(&line));
    fflush(stream);
}

PRINTF_LIKE(5, 0)
static void show_formatted(Console *console, FILE *stream, Level level, const char *ending,
                           const char *format, va_list args) {
    AUTO(arena_free) Arena scratch = {0};
    show(console, stream, level, msg_vlocalize(&scratch, format, args), ending);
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

void console_row(Console *console, size_t margin, const char *label, const char *format, ...) {
    Level row = {label, .margin = margin, .hangs = true};
    if (!console->no_results)
        SHOW_ARGUMENTS(stdout, row, "\n");
}

void console_error(Console *console, const Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    show(console, stderr, error, msg_translate(&scratch, err->text), "\n");
    if (err->hint[0])
        show(console, stderr, hint, msg_translate(&scratch, err->hint), "\n");
}

bool console_can_ask(const Console *console) {
    return !console->quiet && os_is_terminal(stdin) && os_is_terminal(stderr);
}

bool console_confirm(Console *console, const char *format, ...) {
    AUTO(arena_free) Arena scratch = {0};
    const char *step = console_step(console, NULL);
    SHOW_ARGUMENTS(stderr, plain, msg_translate(&scratch, N_(" [yes/no] ")));
    const char *line = os_read_line(&scratch);
    console_step(console, step);
    Str answer = str_trim(str_from(line));
    return str_is_any_case(answer, "yes") || str_is(answer, msg_translate(&scratch, N_("yes")));
}

const char *console_ask(Console *console, Arena *arena, const char *format, ...) {
    const char *step = console_step(console, NULL);
    SHOW_ARGUMENTS(stderr, plain, " ");
    const char *line = os_read_line(arena);
    console_step(console, step);
    return line ? str_copy(arena, str_trim(str_from(line))) : NULL;
}

void console_transient(Console *console, const char *line) {
    if (!console->quiet)
        show(console, stderr, plain, line, console->terminal ? "" : "\n");
}
