#include "core/os/win32/win32.h"

#include "core/base/windows_text.h"
#include "core/os/process.h"

/* mingw-w64 10 lacks ERROR_VIRUS_INFECTED and ERROR_VIRUS_DELETED. */
enum { SCANNER_BLOCKED = 225, SCANNER_REMOVED = 226 };

static _Thread_local DWORD last_reason;

wchar_t *win_wide(Arena *arena, const char *text) {
    int count = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = ARENA_NEW(arena, wchar_t, (size_t)count + 1);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    return wide;
}

const char *win_utf8(Arena *arena, const wchar_t *text, size_t len) {
    char *narrow = ARENA_NEW(arena, char, 3 * len + 1);
    WideCharToMultiByte(CP_UTF8, 0, text, (int)len, narrow, (int)(3 * len), NULL, NULL);
    return narrow;
}

wchar_t *win_path(Arena *arena, const char *path) {
    const char *long_form = windows_long_path(arena, path);
    if (!long_form)
        long_form = windows_long_path(arena, os_absolute_path(arena, path));
    return win_wide(arena, long_form ? long_form : path); /* the latter is a device */
}

bool win_ok(BOOL succeeded) {
    DWORD reason = GetLastError();
    if (!succeeded)
        last_reason = reason;
    return succeeded;
}

DWORD win_reason(void) { return last_reason; }

bool platform_fail(Err *err, const char *failure, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    wchar_t text[512];
    DWORD len = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL,
                               last_reason, 0, text, COUNT(text), NULL);
    Str reason = str_trim(str_from(win_utf8(&scratch, text, len)));
    str_eat_end(&reason, ".");
    err_set(err, ERR_OTHER, "%s '%s': %.*s (error %lu)", failure, path, STR_ARG(reason),
            last_reason);
    if (last_reason == ERROR_DISK_FULL || last_reason == ERROR_HANDLE_DISK_FULL)
        err_hint(err, "free some space there, or choose a place on another disk");
    else if (last_reason == SCANNER_BLOCKED || last_reason == SCANNER_REMOVED)
        err_hint(err,
                 "the virus scanner has blocked it; ask your administrator to allow that folder");
    else if (last_reason == ERROR_WRITE_PROTECT)
        err_hint(err, "choose another place");
    else if (last_reason == ERROR_ACCESS_DENIED || last_reason == ERROR_SHARING_VIOLATION)
        err_hint(err, "it is in use, or you may not change it: close Python, Jupyter, and any "
                      "editor, terminal or Explorer window that has it open, and try again");
    return false;
}

bool win_should_retry(RetryPolicy *retry_policy) {
    bool may_pass = last_reason == ERROR_SHARING_VIOLATION || last_reason == ERROR_LOCK_VIOLATION ||
                    last_reason == ERROR_ACCESS_DENIED || last_reason == ERROR_USER_MAPPED_FILE;
    if (!may_pass || retry_policy->waited_ms >= retry_policy->limit_ms || os_interrupted())
        return false;
    DWORD pause = MIN(10 + retry_policy->waited_ms, 500);
    Sleep(pause);
    retry_policy->waited_ms += pause;
    return true;
}

HANDLE win_open(const char *path, DWORD access, DWORD sharing, DWORD disposition, DWORD flags) {
    AUTO(arena_free) Arena scratch = {0};
    HANDLE handle =
        CreateFileW(win_path(&scratch, path), access, sharing, NULL, disposition, flags, NULL);
    win_ok(handle != INVALID_HANDLE_VALUE);
    return handle;
}

bool win_move(const char *from, const char *to, DWORD flags, RetryPolicy retry_policy) {
    AUTO(arena_free) Arena scratch = {0};
    const wchar_t *old_name = win_path(&scratch, from), *new_name = win_path(&scratch, to);
    while (!win_ok(MoveFileExW(old_name, new_name, flags | MOVEFILE_WRITE_THROUGH)))
        if (!win_should_retry(&retry_policy))
            return false;
    return true;
}
