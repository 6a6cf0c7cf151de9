#include "core/os/terminal.h"

#include "core/base/limits.h"
#include "core/os/process.h"

#include <termios.h>
#include <unistd.h>

bool os_is_terminal(FILE *stream) { return isatty(fileno(stream)) == 1; }

bool os_takes_escapes(void) {
    return os_is_terminal(stderr) && !text_equal(os_env("TERM"), "dumb");
}

void os_print(FILE *stream, const char *text) { fputs(text, stream); }

const char *os_read_line(Arena *arena) {
    char line[LIMIT_PATH_BYTES];
    Str text = str_from(fgets(line, sizeof line, stdin));
    return text.len ? str_copy(arena, str_take_until(&text, "\r\n")) : NULL;
}

const char *os_read_secret(Arena *arena, const char *prompt) {
    struct termios before;
    if (tcgetattr(STDIN_FILENO, &before) != 0)
        return NULL;
    struct termios hidden = before;
    hidden.c_lflag &= ~(tcflag_t)ECHO;
    tcsetattr(STDIN_FILENO, TCSANOW, &hidden);
    os_print(stderr, prompt);
    const char *line = os_read_line(arena);
    tcsetattr(STDIN_FILENO, TCSANOW, &before);
    os_print(stderr, "\n");
    return line;
}

const char *os_end_of_input(void) { return "Ctrl-D"; }

bool os_has_own_window(void) { return false; }

void os_wait_for_key(void) { getchar(); }
