#include "core/os/input.h"

#include "core/os/terminal.h"
#include "core/os/thread.h"
#include "core/os/win32/win32.h"

static bool copy_typed(Sink sink, Err *err) {
    for (;;) {
        AUTO(arena_free) Arena scratch = {0};
        const char *line = os_read_line(&scratch);
        if (!line)
            return os_keep_going(err);
        if (!sink.write(sink.self, str_from(str_format(&scratch, "%s\n", line)), err))
            return false;
    }
}

bool os_copy_input(const char *path, Sink sink, Err *err) {
    AUTO(os_file_close) OsFile named = {0};
    OsFile standard = {(intptr_t)GetStdHandle(STD_INPUT_HANDLE), N_("standard input")};
    if (!path && os_is_terminal(stdin))
        return copy_typed(sink, err);
    if (path && !os_file_open(&named, path, err))
        return false;
    for (;;) {
        char chunk[64 * KIB];
        size_t got = 0;
        if (!os_keep_going(err) ||
            !platform_read(path ? &named : &standard, chunk, sizeof chunk, &got, err))
            return false;
        if (got == 0)
            return true;
        if (!sink.write(sink.self, (Str){chunk, got}, err))
            return false;
    }
}

bool os_input_is_redirected(void) {
    DWORD kind = GetFileType(GetStdHandle(STD_INPUT_HANDLE));
    return kind == FILE_TYPE_DISK || kind == FILE_TYPE_PIPE;
}
