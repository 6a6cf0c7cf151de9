#include "core/os/thread.h"
#include "core/os/win32/win32.h"

#include <stdlib.h>
#include <time.h>

#define TICKS_PER_SECOND 10000000
#define SECONDS_BEFORE_1970 INT64_C(11644473600)
#define LATEST_SECONDS INT64_C(253402300799) /* of the year 9999 */
#define TRANSFER_MAX (16 * MIB)

static uint64_t joined(DWORD high, DWORD low) { return (uint64_t)high << 32 | low; }

/* Other reparse points, such as OneDrive's, are ordinary files and folders. */
static bool is_link(const wchar_t *path, DWORD attributes) {
    WIN32_FIND_DATAW found;
    if (!(attributes & FILE_ATTRIBUTE_REPARSE_POINT))
        return false;
    HANDLE search = FindFirstFileW(path, &found);
    return search != INVALID_HANDLE_VALUE && FindClose(search) &&
           IsReparseTagNameSurrogate(found.dwReserved0);
}

/* Windows has no executable bit, so none can be missing. */
static OsStat stat_of(DWORD attributes, uint64_t size, FILETIME written) {
    uint64_t ticks = joined(written.dwHighDateTime, written.dwLowDateTime);
    int64_t seconds = (int64_t)(ticks / TICKS_PER_SECOND) - SECONDS_BEFORE_1970;
    return (OsStat){.kind = attributes & FILE_ATTRIBUTE_DIRECTORY ? OS_DIRECTORY : OS_FILE,
                    .size = size,
                    .executable = true,
                    .age = (uint64_t)MAX(time(NULL) - seconds, 0),
                    .time = seconds,
                    .nanoseconds = (uint32_t)(ticks % TICKS_PER_SECOND) * 100};
}

OsStat os_lstat(const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    const wchar_t *wide = win_path(&scratch, path);
    WIN32_FILE_ATTRIBUTE_DATA data;
    if (!GetFileAttributesExW(wide, GetFileExInfoStandard, &data))
        return (OsStat){.kind = OS_MISSING};
    OsStat stat = stat_of(data.dwFileAttributes, joined(data.nFileSizeHigh, data.nFileSizeLow),
                          data.ftLastWriteTime);
    stat.kind = is_link(wide, data.dwFileAttributes) ? OS_LINK : stat.kind;
    return stat;
}

OsStat os_stat(const char *path) {
    OsStat stat = os_lstat(path);
    BY_HANDLE_FILE_INFORMATION data;
    if (stat.kind != OS_LINK)
        return stat;
    HANDLE handle = win_open(path, 0, SHARE_ALL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    if (handle == INVALID_HANDLE_VALUE)
        return (OsStat){.kind = OS_MISSING};
    bool is_known = GetFileInformationByHandle(handle, &data);
    CloseHandle(handle);
    return is_known ? stat_of(data.dwFileAttributes, joined(data.nFileSizeHigh, data.nFileSizeLow),
                              data.ftLastWriteTime)
                    : (OsStat){.kind = OS_MISSING};
}

static bool fail_as_input(Err *err, const char *path) {
    platform_fail(err, N_("cannot read"), path);
    err->kind = ERR_INPUT;
    return false;
}

static bool adopt(OsFile *file, HANDLE handle, const char *path) {
    if (handle != INVALID_HANDLE_VALUE)
        file_adopt(file, (intptr_t)handle, path);
    return handle != INVALID_HANDLE_VALUE;
}

bool os_file_open(OsFile *file, const char *path, Err *err) {
    RetryPolicy retry_policy = RETRY_POLICY_FOR_FILE;
    if (os_stat(path).kind == OS_DIRECTORY)
        return err_set(err, ERR_INPUT, "'%s' is a folder, not a file", path);
    while (!adopt(file, win_open(path, GENERIC_READ, SHARE_ALL, OPEN_EXISTING, 0), path))
        if (win_reason() == ERROR_ACCESS_DENIED || !win_should_retry(&retry_policy))
            return fail_as_input(err, path);
    return true;
}

bool os_file_open_to_update(OsFile *file, const char *path, Err *err) {
    RetryPolicy retry_policy = RETRY_POLICY_FOR_FILE;
    while (
        !adopt(file, win_open(path, GENERIC_READ | GENERIC_WRITE, SHARE_ALL, OPEN_ALWAYS, 0), path))
        if (!win_should_retry(&retry_policy))
            return platform_fail(err, N_("cannot write"), path);
    return true;
}

/* It is a folder, since anyone may make one of those in C:\, but not a file. */
bool platform_hold(OsFile *lock, const char *path, Err *err) {
    if (!platform_make_dir(path) && win_reason() != ERROR_ALREADY_EXISTS)
        return platform_fail(err, N_("cannot create the folder"), path);
    return adopt(lock,
                 win_open(path, GENERIC_READ | DELETE, 0, OPEN_EXISTING,
                          FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_DELETE_ON_CLOSE),
                 path) ||
           win_reason() == ERROR_SHARING_VIOLATION || platform_fail(err, N_("cannot open"), path);
}

void platform_release(OsFile *lock) { os_file_close(lock); }

bool os_file_open_scratch(OsFile *file, const char *folder, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    const char *path = sibling_new(&scratch, str_format(&scratch, "%s/file", folder), "scratch");
    return adopt(file,
                 win_open(path, GENERIC_READ | GENERIC_WRITE, 0, CREATE_NEW,
                          FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE),
                 folder) ||
           platform_fail(err, N_("cannot create a file in"), folder);
}

/* A new file has the access rules of its folder, whatever the mode. */
bool platform_create_held(OsFile *file, const char *path, const char *shown, OsMode mode,
                          Err *err) {
    (void)mode;
    return adopt(file,
                 win_open(path, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE,
                          CREATE_NEW, 0),
                 shown) ||
           platform_fail(err, N_("cannot create"), shown);
}

bool platform_open_device(OsFile *file, const char *path, Err *err) {
    return adopt(file, win_open(path, GENERIC_WRITE, SHARE_ALL, OPEN_EXISTING, 0), path) ||
           platform_fail(err, N_("cannot write"), path);
}

static OVERLAPPED place_of(uint64_t offset) {
    return (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
}

static bool read_some(HANDLE handle, OVERLAPPED *place, void *out, size_t room, DWORD *count) {
    *count = 0;
    return win_ok(ReadFile(handle, out, (DWORD)MIN(room, TRANSFER_MAX), count, place)) ||
           win_reason() == ERROR_HANDLE_EOF || win_reason() == ERROR_BROKEN_PIPE;
}

bool platform_read(OsFile *file, void *out, size_t room, size_t *count, Err *err) {
    DWORD got = 0;
    bool is_read = read_some(win_handle(file->handle), NULL, out, room, &got);
    *count = got;
    return is_read || fail_as_input(err, file->path);
}

static bool read_at(void *self, uint64_t offset, void *out, size_t count, Err *err) {
    const OsFile *file = self;
    for (size_t done = 0; done < count;) {
        OVERLAPPED place = place_of(offset + done);
        DWORD got = 0;
        if (!read_some(win_handle(file->handle), &place, (char *)out + done, count - done, &got))
            return platform_fail(err, N_("cannot read"), file->path);
        if (got == 0)
            return err_set(err, ERR_INTEGRITY, "'%s' became shorter while being read", file->path);
        done += got;
    }
    return os_keep_going(err);
}

bool os_file_source(OsFile *file, Source *out, Err *err) {
    LARGE_INTEGER size;
    *out = (Source){.read_at = read_at, .self = file};
    if (!win_ok(GetFileSizeEx(win_handle(file->handle), &size)))
        return platform_fail(err, N_("cannot read"), file->path);
    out->size = (uint64_t)size.QuadPart;
    return true;
}

/* A NULL offset means the file's own position. */
static bool write_all(OsFile *file, const uint64_t *offset, Str bytes, Err *err) {
    for (size_t done = 0; done < bytes.len;) {
        OVERLAPPED place = place_of(offset ? *offset + done : 0);
        DWORD put = 0;
        if (!win_ok(WriteFile(win_handle(file->handle), bytes.ptr + done,
                              (DWORD)MIN(bytes.len - done, TRANSFER_MAX), &put,
                              offset ? &place : NULL)))
            return platform_fail(err, N_("cannot write"), file->path);
        done += put;
    }
    return true;
}

bool os_file_write(OsFile *file, Str bytes, Err *err) { return write_all(file, NULL, bytes, err); }

bool os_file_write_at(OsFile *file, uint64_t offset, Str bytes, Err *err) {
    return write_all(file, &offset, bytes, err);
}

bool os_file_truncate(OsFile *file, uint64_t size, Err *err) {
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = (LONGLONG)size};
    return win_ok(SetFileInformationByHandle(win_handle(file->handle), FileEndOfFileInfo, &end,
                                             sizeof end)) ||
           platform_fail(err, N_("cannot write"), file->path);
}

/* FAT knows no time before 1980, and that is no reason to stop. */
bool os_file_set_time(OsFile *file, int64_t seconds, Err *err) {
    uint64_t ticks =
        (uint64_t)(MIN(MAX(seconds, 0), LATEST_SECONDS) + SECONDS_BEFORE_1970) * TICKS_PER_SECOND;
    FILETIME written = {(DWORD)ticks, (DWORD)(ticks >> 32)};
    return win_ok(SetFileTime(win_handle(file->handle), NULL, NULL, &written)) ||
           win_reason() == ERROR_INVALID_PARAMETER ||
           platform_fail(err, N_("cannot set the time of"), file->path);
}

void os_file_reserve(OsFile *file, uint64_t size) {
    FILE_ALLOCATION_INFO room = {.AllocationSize.QuadPart = (LONGLONG)size};
    SetFileInformationByHandle(win_handle(file->handle), FileAllocationInfo, &room, sizeof room);
}

/* Windows starts by itself within a second or so. */
void os_file_start_sync(OsFile *file) { (void)file; }

bool os_file_sync(OsFile *file, Err *err) {
    return win_ok(FlushFileBuffers(win_handle(file->handle))) ||
           win_reason() == ERROR_INVALID_FUNCTION ||
           platform_fail(err, N_("cannot write"), file->path);
}

bool os_file_finish(OsFile *file, Err *err) {
    bool closed = win_ok(CloseHandle(win_handle(file->handle))) ||
                  platform_fail(err, N_("cannot write"), file->path);
    free(file->path);
    file->path = NULL;
    return closed;
}

void os_file_close(OsFile *file) {
    if (os_file_is_open(file))
        CloseHandle(win_handle(file->handle));
    free(file->path);
    file->path = NULL;
}

/* A file that is open for reading cannot be replaced, but it can give up its name. */
static bool replace_open_file(const char *from, const char *to) {
    AUTO(arena_free) Arena scratch = {0};
    const char *aside = sibling_new(&scratch, to, "old");
    if (win_reason() != ERROR_ACCESS_DENIED || os_lstat(to).kind != OS_FILE ||
        !win_move(to, aside, 0, (RetryPolicy){0}))
        return false;
    if (!win_move(from, to, 0, RETRY_POLICY_FOR_FILE)) {
        win_move(aside, to, 0, RETRY_POLICY_FOR_FILE);
        return false;
    }
    os_remove_file(aside);
    return true;
}

bool os_replace(const char *from, const char *to, Err *err) {
    return win_move(from, to, MOVEFILE_REPLACE_EXISTING, (RetryPolicy){0}) ||
           replace_open_file(from, to) ||
           win_move(from, to, MOVEFILE_REPLACE_EXISTING, RETRY_POLICY_FOR_FILE) ||
           platform_fail(err, N_("cannot move the result to"), to);
}

/* Hard links share their attributes, so those are put back once this name is as good as gone. */
bool win_remove_read_only(const char *path) {
    FILE_BASIC_INFO before = {0};
    FILE_DISPOSITION_INFO removal = {TRUE};
    HANDLE handle =
        win_open(path, DELETE | FILE_READ_ATTRIBUTES | FILE_WRITE_ATTRIBUTES, SHARE_ALL,
                 OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT);
    if (handle == INVALID_HANDLE_VALUE)
        return false;
    bool is_gone = false;
    if (GetFileInformationByHandleEx(handle, FileBasicInfo, &before, sizeof before) &&
        before.FileAttributes & FILE_ATTRIBUTE_READONLY) {
        FILE_BASIC_INFO plain = {.FileAttributes = FILE_ATTRIBUTE_NORMAL};
        FILE_BASIC_INFO restored = {.FileAttributes = before.FileAttributes};
        is_gone = SetFileInformationByHandle(handle, FileBasicInfo, &plain, sizeof plain) &&
                  win_ok(SetFileInformationByHandle(handle, FileDispositionInfo, &removal,
                                                    sizeof removal));
        SetFileInformationByHandle(handle, FileBasicInfo, &restored, sizeof restored);
    }
    CloseHandle(handle);
    return is_gone;
}

void os_remove_file(const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    for (RetryPolicy retry_policy = RETRY_POLICY_FOR_FILE;
         !win_ok(DeleteFileW(win_path(&scratch, path)));) {
        /* Any other refusal is for good, and there may be thousands of them. */
        if (win_reason() == ERROR_ACCESS_DENIED) {
            win_remove_read_only(path);
            return;
        }
        if (!win_should_retry(&retry_policy))
            return;
    }
}

bool platform_hard_link(const char *from, const char *to) {
    AUTO(arena_free) Arena scratch = {0};
    return win_ok(CreateHardLinkW(win_path(&scratch, to), win_path(&scratch, from), NULL));
}

static bool identify(const char *path, BY_HANDLE_FILE_INFORMATION *out) {
    HANDLE handle = win_open(path, 0, SHARE_ALL, OPEN_EXISTING,
                             FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT);
    if (handle == INVALID_HANDLE_VALUE)
        return false;
    bool is_known = GetFileInformationByHandle(handle, out);
    CloseHandle(handle);
    return is_known;
}

/* Some shares give every file one index, but then count no second link. */
bool os_same_file(const char *a, const char *b) {
    BY_HANDLE_FILE_INFORMATION left, right;
    return identify(a, &left) && identify(b, &right) && left.nNumberOfLinks > 1 &&
           left.dwVolumeSerialNumber == right.dwVolumeSerialNumber &&
           left.nFileIndexHigh == right.nFileIndexHigh && left.nFileIndexLow == right.nFileIndexLow;
}

bool os_file_clone(OsFile *from, OsFile *to) {
    (void)from;
    (void)to;
    return false;
}

bool os_file_copy(OsFile *from, OsFile *to, Err *err) {
    Source content;
    return os_file_source(from, &content, err) && source_copy(content, os_file_sink(to), err);
}

/* This keeps its alternate streams too. */
bool platform_copy_file(const char *from, const char *to, const char *shown, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    return win_ok(CopyFileW(win_path(&scratch, from), win_path(&scratch, to), TRUE)) ||
           platform_fail(err, N_("cannot write"), shown);
}

/* The holder may still rename or remove it, and others may read it. */
bool os_file_open_locked(OsFile *file, const char *path, bool wait, Err *err) {
    RetryPolicy retry_policy = RETRY_POLICY_FOR_FILE;
    while (!adopt(file,
                  win_open(path, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE,
                           OPEN_ALWAYS, 0),
                  path)) {
        if (win_reason() != ERROR_SHARING_VIOLATION) {
            if (!win_should_retry(&retry_policy))
                return platform_fail(err, N_("cannot create"), path);
        } else if (!wait) {
            return true;
        } else if (!os_sleep(50, err)) {
            return false;
        }
    }
    return true;
}

void os_touch(const char *path) {
    FILETIME now;
    HANDLE handle = win_open(path, FILE_WRITE_ATTRIBUTES, SHARE_ALL, OPEN_EXISTING, 0);
    if (handle == INVALID_HANDLE_VALUE)
        return;
    GetSystemTimeAsFileTime(&now);
    SetFileTime(handle, NULL, NULL, &now);
    CloseHandle(handle);
}
