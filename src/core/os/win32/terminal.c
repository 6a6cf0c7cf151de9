/* A console gets UTF-16, so that its code page does not matter. A pipe or a file gets UTF-8. */
#include "core/os/terminal.h"

#include "core/base/limits.h"
#include "core/os/process.h"
#include "core/os/win32/win32.h"

#include <wchar.h>

#define WRITE_UNITS_MAX 8192
#define CTRL_Z 0x1a

static HANDLE handle_of(const FILE *stream) {
    return GetStdHandle(stream == stdin    ? STD_INPUT_HANDLE
                        : stream == stdout ? STD_OUTPUT_HANDLE
                                           : STD_ERROR_HANDLE);
}

bool os_is_terminal(FILE *stream) {
    DWORD mode = 0;
    return GetConsoleMode(handle_of(stream), &mode);
}

bool os_takes_escapes(void) {
    DWORD mode = 0;
    return GetConsoleMode(handle_of(stderr), &mode) &&
           SetConsoleMode(handle_of(stderr), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

void os_print(FILE *stream, const char *text) {
    AUTO(arena_free) Arena scratch = {0};
    if (!os_is_terminal(stream)) {
        fputs(text, stream);
        return;
    }
    const wchar_t *wide = win_wide(&scratch, str_replace(&scratch, str_from(text), "\n", "\r\n"));
    DWORD put = 0;
    for (size_t left = wcslen(wide); left > 0; left -= put, wide += put)
        if (!WriteConsoleW(handle_of(stream), wide, (DWORD)MIN(left, WRITE_UNITS_MAX), &put,
                           NULL) ||
            put == 0)
            return;
}

const char *os_read_line(Arena *arena) {
    wchar_t line[LIMIT_PATH_BYTES];
    DWORD len = 0;
    if (!ReadConsoleW(handle_of(stdin), line, COUNT(line), &len, NULL) || len == 0 ||
        line[0] == CTRL_Z || os_interrupted())
        return NULL;
    Str text = str_from(win_utf8(arena, line, len));
    return str_copy(arena, str_take_until(&text, "\r\n"));
}

const char *os_end_of_input(void) { return N_("Ctrl-Z and Enter"); }

/* A shell that had started us would be attached to the console too. */
bool os_has_own_window(void) {
    DWORD processes[2];
    return os_is_terminal(stdin) && os_is_terminal(stderr) &&
           GetConsoleProcessList(processes, COUNT(processes)) == 1;
}

void os_wait_for_key(void) {
    INPUT_RECORD event;
    DWORD count = 0;
    FlushConsoleInputBuffer(handle_of(stdin));
    while (ReadConsoleInputW(handle_of(stdin), &event, 1, &count) &&
           (event.EventType != KEY_EVENT || !event.Event.KeyEvent.bKeyDown ||
            !event.Event.KeyEvent.uChar.UnicodeChar))
        continue;
}

const char *os_read_secret(Arena *arena, const char *prompt) {
    DWORD before = 0;
    if (!GetConsoleMode(handle_of(stdin), &before))
        return NULL;
    SetConsoleMode(handle_of(stdin), before & ~(DWORD)ENABLE_ECHO_INPUT);
    os_print(stderr, prompt);
    const char *line = os_read_line(arena);
    SetConsoleMode(handle_of(stdin), before);
    os_print(stderr, "\n");
    return line;
}

Language os_language(void) {
    AUTO(arena_free) Arena scratch = {0};
    wchar_t name[LOCALE_NAME_MAX_LENGTH] = {0};
    Language language = LANGUAGE_ENGLISH;
    LCIDToLocaleName(GetUserDefaultUILanguage(), name, COUNT(name), 0);
    language_parse(str_from(win_utf8(&scratch, name, wcslen(name))), &language);
    return language;
}
