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

/* setlocale knows only the locales that are installed, and a server often lacks the user's. */
static Str locale_of(const char *category) {
    const char *all = os_env("LC_ALL"), *own = os_env(category);
    return str_from(all ? all : own ? own : os_env("LANG"));
}

Language os_language(void) {
    Str locale = locale_of("LC_MESSAGES"), name, encoding;
    Language language = LANGUAGE_ENGLISH;
    str_cut(locale_of("LC_CTYPE"), ".", &name, &encoding);
    encoding = str_take_until(&encoding, "@");
    /* Linux's own console has no Chinese font. */
    if ((!str_is_any_case(encoding, "UTF-8") && !str_is_any_case(encoding, "utf8")) ||
        text_equal(os_env("TERM"), "linux"))
        return language;
    /* As in gettext, LANGUAGE comes first unless the locale is C. */
    bool is_c = str_is(locale, "C") || str_is(locale, "POSIX") || str_starts(locale, "C.");
    for (Str rest = str_from(is_c ? NULL : os_env("LANGUAGE")); str_next_word(&rest, ":", &name);)
        if (language_parse(name, &language))
            return language;
    language_parse(locale, &language);
    return language;
}
