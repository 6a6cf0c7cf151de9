#include "core/base/path.h"
#include "core/os/process.h"
#include "core/os/win32/win32.h"

#include <wchar.h>

#define PATH_UNITS_MAX 32768

bool os_list_dir(Arena *arena, const char *path, TextList *names, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    WIN32_FIND_DATAW found;
    HANDLE search = FindFirstFileW(
        win_path(&scratch, path_join(&scratch, os_absolute_path(&scratch, path), "*")), &found);
    if (!win_ok(search != INVALID_HANDLE_VALUE))
        return win_reason() == ERROR_FILE_NOT_FOUND || platform_fail(err, N_("cannot list"), path);
    do {
        const char *name = win_utf8(arena, found.cFileName, wcslen(found.cFileName));
        if (!text_equal(name, ".") && !text_equal(name, ".."))
            list_add(arena, names, name);
    } while (win_ok(FindNextFileW(search, &found)));
    FindClose(search);
    list_sort(names);
    return win_reason() == ERROR_NO_MORE_FILES || platform_fail(err, N_("cannot list"), path);
}

/* No plan has a link here, so none is compared with one. */
const char *os_read_link(Arena *arena, const char *path) {
    (void)arena;
    return os_lstat(path).kind == OS_LINK ? "" : NULL;
}

const char *os_plain_path(Arena *arena, const char *typed) {
    Str rest = str_from(str_replace(arena, str_from(typed), "\\", "/"));
    /* cmd makes C:\my env" of "C:\my env\", and no name can have a quote. */
    str_eat_end(&rest, "\"");
    bool is_share = str_eat(&rest, "//?/") && str_eat(&rest, "UNC/");
    return str_format(arena, "%s%s", is_share ? "//" : "", str_copy(arena, rest));
}

/* Short names, such as RUNNER~1, in the part that exists. */
static const char *spelled_out(Arena *arena, const char *path, wchar_t *room) {
    const char *existing = os_existing_ancestor(arena, path);
    DWORD len = GetLongPathNameW(win_path(arena, existing), room, PATH_UNITS_MAX);
    if (len == 0 || len >= PATH_UNITS_MAX)
        return path;
    const char *rest = path + strlen(existing);
    return path_join(arena, os_plain_path(arena, win_utf8(arena, room, len)),
                     rest + (rest[0] == '/'));
}

/* Junctions and mapped drives stay as the user knows them. */
const char *os_absolute_path(Arena *arena, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    wchar_t *room = ARENA_NEW(&scratch, wchar_t, PATH_UNITS_MAX);
    Str rest = str_from(os_plain_path(&scratch, path));
    const char *start = "";
    if (os_home() && (str_is(rest, "~") || str_starts(rest, "~/"))) {
        start = os_home();
        rest = str_skip(rest, 1);
    }
    const char *root = rest.len == 2 && rest.ptr[1] == ':' ? "/" : "";
    DWORD len =
        GetFullPathNameW(win_wide(&scratch, str_format(&scratch, "%s%s%s", start, rest.ptr, root)),
                         PATH_UNITS_MAX, room, NULL);
    if (len == 0 || len >= PATH_UNITS_MAX)
        return path;
    const char *full = os_plain_path(&scratch, win_utf8(&scratch, room, len));
    Str result = str_from(strchr(full, '~') ? spelled_out(&scratch, full, room) : full);
    str_eat_end(&result, "/");
    return str_copy(arena, result);
}

bool os_free_bytes(const char *folder, uint64_t *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    ULARGE_INTEGER available;
    const wchar_t *wide = win_path(&scratch, folder);
    const char *text = win_utf8(&scratch, wide, wcslen(wide));
    /* A share is accepted only with a final backslash. */
    text = str_ends(str_from(text), "\\") ? text : str_format(&scratch, "%s\\", text);
    if (!win_ok(GetDiskFreeSpaceExW(win_wide(&scratch, text), &available, NULL, NULL)))
        return platform_fail(err, N_("cannot find the free space in"), folder);
    *out = available.QuadPart;
    return true;
}

bool platform_make_dir(const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    return win_ok(CreateDirectoryW(win_path(&scratch, path), NULL));
}

/* OneDrive and custom icons make a folder read-only, which only keeps it from being removed. */
bool os_remove_empty_dir(const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    for (RetryPolicy retry_policy = RETRY_POLICY_FOR_FILE;
         !win_ok(RemoveDirectoryW(win_path(&scratch, path)));) {
        if (win_reason() == ERROR_ACCESS_DENIED)
            return win_remove_read_only(path);
        if (!win_should_retry(&retry_policy))
            return false;
    }
    return true;
}

/* On exFAT and shares, a removed file stays until the scanner has closed it. */
static bool remove_emptied_dir(const char *path) {
    for (DWORD pause = 10; !os_remove_empty_dir(path); pause *= 4) {
        if (win_reason() != ERROR_DIR_NOT_EMPTY || pause > 200)
            return false;
        Sleep(pause);
    }
    return true;
}

void os_remove_tree(const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    OsKind kind = os_lstat(path).kind;
    TextList names = {0};
    Err ignored;
    if (kind == OS_DIRECTORY && os_list_dir(&scratch, path, &names, &ignored))
        for (size_t i = 0; i < names.len; i++)
            os_remove_tree(path_join(&scratch, path, names.items[i]));
    if (kind == OS_FILE || (kind != OS_MISSING && !remove_emptied_dir(path)))
        os_remove_file(path);
}

bool platform_move_dir(const char *from, const char *to) {
    bool was_there = os_lstat(to).kind == OS_DIRECTORY;
    if (was_there && !os_remove_empty_dir(to))
        return false;
    if (win_move(from, to, 0, RETRY_POLICY_FOR_TREE))
        return true;
    if (was_there)
        platform_make_dir(to);
    return false;
}

bool platform_exchange(const char *a, const char *b) {
    (void)a;
    (void)b;
    return false;
}

/* The root of a drive or a share. A volume that is mounted on a folder counts as a link. */
bool os_is_mount_point(const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    const wchar_t *wide = win_path(&scratch, path);
    return wide[wcslen(wide) - 1] == L'\\';
}

bool platform_is_abandoned(const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    const char *held = os_lstat(path).kind == OS_DIRECTORY ? win_stage_lock(&scratch, path) : path;
    HANDLE handle = win_open(held, GENERIC_READ, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    return handle != INVALID_HANDLE_VALUE ? CloseHandle(handle)
                                          : win_reason() == ERROR_FILE_NOT_FOUND;
}
