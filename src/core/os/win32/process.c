#include "core/os/process.h"

#include "core/base/path.h"
#include "core/base/windows_text.h"
#include "core/os/child.h"
#include "core/os/win32/win32.h"

#include <fcntl.h>
#include <io.h>
#include <shellapi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <tlhelp32.h>
#include <wchar.h>

#define TEXT_UNITS_MAX 32768
#define CLOSING_MS 4500

static atomic_bool interrupted, has_child;

/* A second Ctrl-C ends the program at once. When the window is closed, it ends as this returns. */
static BOOL WINAPI note_event(DWORD event) {
    if (has_child && event <= CTRL_BREAK_EVENT)
        return TRUE;
    bool is_second = atomic_exchange(&interrupted, true);
    if (event > CTRL_BREAK_EVENT)
        Sleep(CLOSING_MS);
    return !is_second;
}

void os_init(void) {
    SetConsoleCtrlHandler(note_event, TRUE);
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX); /* children inherit it */
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
}

bool os_interrupted(void) { return interrupted; }

/* main's own are in the ANSI code page, which loses characters. */
TextList os_arguments(Arena *arena, int count, char **words) {
    TextList arguments = {0};
    wchar_t **wide = memory_check(CommandLineToArgvW(GetCommandLineW(), &count));
    (void)words;
    for (int i = 1; i < count; i++)
        list_add(arena, &arguments, win_utf8(arena, wide[i], wcslen(wide[i])));
    LocalFree(wide);
    return arguments;
}

/* As with getenv, the text lasts as long as the program. */
const char *os_env(const char *name) {
    static _Thread_local Arena lasting;
    AUTO(arena_free) Arena scratch = {0};
    wchar_t *value = ARENA_NEW(&scratch, wchar_t, TEXT_UNITS_MAX);
    DWORD len = GetEnvironmentVariableW(win_wide(&scratch, name), value, TEXT_UNITS_MAX);
    return len > 0 && len < TEXT_UNITS_MAX ? win_utf8(&lasting, value, len) : NULL;
}

void os_set_env(const char *name, const char *value) {
    AUTO(arena_free) Arena scratch = {0};
    SetEnvironmentVariableW(win_wide(&scratch, name), value ? win_wide(&scratch, value) : NULL);
}

TextList os_folder_list(Arena *arena, const char *variable) {
    TextList folders = {0};
    Str rest = str_from(str_replace(arena, str_from(os_env(variable)), "\"", ""));
    for (Str folder; str_next_word(&rest, ";", &folder);)
        list_add(arena, &folders, os_plain_path(arena, str_copy(arena, folder)));
    return folders;
}

const char *os_home(void) { return os_env("USERPROFILE"); }

const char *os_own_path(Arena *arena) {
    wchar_t *path = ARENA_NEW(arena, wchar_t, TEXT_UNITS_MAX);
    DWORD len = GetModuleFileNameW(NULL, path, TEXT_UNITS_MAX);
    return len ? os_plain_path(arena, win_utf8(arena, path, len)) : NULL;
}

/* Any user may make a folder in ProgramData, so the machine's settings are not kept there. */
const char *os_user_folder(Arena *arena, OsFolder kind) {
    static const char *const variables[] = {[OS_FOLDER_CONFIG] = "APPDATA",
                                            [OS_FOLDER_CACHE] = "LOCALAPPDATA",
                                            [OS_FOLDER_MACHINE_CONFIG] = "ProgramFiles",
                                            [OS_FOLDER_DATA] = "APPDATA",
                                            [OS_FOLDER_MACHINE_DATA] = "ProgramData",
                                            [OS_FOLDER_PUBLIC] = "ProgramData"};
    const char *folder = os_env(variables[kind]);
    return folder ? os_plain_path(arena, folder) : NULL;
}

const char *os_platform(Arena *arena) {
    (void)arena;
    return "win-64";
}

uint64_t os_milliseconds(void) { return GetTickCount64(); }

unsigned platform_process_id(void) { return GetCurrentProcessId(); }

size_t platform_cores(void) {
    DWORD_PTR own = 0, all = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
    return (size_t)__builtin_popcountll(own);
}

static bool is_within(const char *path, const char *folder) {
    AUTO(arena_free) Arena scratch = {0};
    const char *start = str_copy(&scratch, str_head(str_from(path), strlen(folder)));
    char next = path[strlen(start)];
    return (!next || next == '/') &&
           CompareStringOrdinal(win_wide(&scratch, start), -1, win_wide(&scratch, folder), -1,
                                TRUE) == CSTR_EQUAL;
}

const char *os_path_within(const char *path, const char *folder) {
    if (!is_within(path, folder))
        return NULL;
    const char *rest = str_skip(str_from(path), strlen(folder)).ptr;
    return rest + (rest[0] == '/');
}

static const char *program_of(Arena *arena, DWORD id, wchar_t *room) {
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, id);
    DWORD len = TEXT_UNITS_MAX;
    if (!process)
        return "";
    bool is_known = QueryFullProcessImageNameW(process, 0, room, &len);
    CloseHandle(process);
    return is_known ? os_absolute_path(arena, win_utf8(arena, room, len)) : "";
}

/* As the system reports a program's path: past junctions, `subst` and mapped drives. */
static const char *final_path(Arena *arena, const char *path, wchar_t *room) {
    HANDLE handle = win_open(path, 0, SHARE_ALL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    if (handle == INVALID_HANDLE_VALUE)
        return path;
    DWORD len = GetFinalPathNameByHandleW(handle, room, TEXT_UNITS_MAX, 0);
    CloseHandle(handle);
    return len > 0 && len < TEXT_UNITS_MAX ? os_absolute_path(arena, win_utf8(arena, room, len))
                                           : path;
}

TextList os_programs_holding(Arena *arena, const char *folder) {
    TextList programs = {0};
    PROCESSENTRY32W entry = {.dwSize = sizeof entry};
    wchar_t *room = ARENA_NEW(arena, wchar_t, TEXT_UNITS_MAX);
    const char *real = final_path(arena, folder, room);
    if (is_within(os_absolute_path(arena, "."), folder))
        list_add(arena, &programs,
                 N_("this terminal, whose current folder is there (type: cd ..)"));
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    if (snapshot == INVALID_HANDLE_VALUE)
        return programs;
    for (BOOL more = Process32FirstW(snapshot, &entry); more;
         more = Process32NextW(snapshot, &entry)) {
        const char *program = program_of(arena, entry.th32ProcessID, room);
        if (is_within(program, folder) || is_within(program, real))
            list_add(
                arena, &programs,
                msg_format(arena, "%s (process %lu)", path_name(program), entry.th32ProcessID));
    }
    CloseHandle(snapshot);
    return programs;
}

/* Windows has no exec: the program runs as a child that gets Ctrl-C, and we end as it does. */
bool os_exec(const char *const *argv, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    TextList words = {0};
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    DWORD code = 1;
    for (const char *const *word = argv; *word; word++)
        list_add(&scratch, &words, *word);
    fflush(NULL);
    has_child = true;
    if (!win_ok(CreateProcessW(NULL, win_command_line(&scratch, &words), NULL, NULL, TRUE, 0, NULL,
                               NULL, &startup, &child)))
        return platform_fail(err, N_("cannot run"), argv[0]);
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &code);
    exit((int)code);
}

bool os_is_root(void) { return false; }

bool os_is_windows(void) { return true; }

Str os_resource(const char *name) {
    AUTO(arena_free) Arena scratch = {0};
    char *symbol = str_copy(&scratch, str_from(name));
    for (char *c = symbol; *c; c++)
        if (!is_alnum(*c))
            *c = '_';
    HRSRC found = FindResourceA(NULL, symbol, RT_RCDATA); // NOLINT(performance-no-int-to-ptr)
    return found ? (Str){LockResource(LoadResource(NULL, found)), SizeofResource(NULL, found)}
                 : STR("");
}

/* Names that start with "=" hold each drive's current folder. */
TextList os_env_names(Arena *arena) {
    TextList names = {0};
    wchar_t *block = memory_check(GetEnvironmentStringsW());
    for (const wchar_t *entry = block; *entry; entry += wcslen(entry) + 1)
        if (entry[0] != L'=')
            list_add(arena, &names, win_utf8(arena, entry, wcscspn(entry, L"=")));
    FreeEnvironmentStringsW(block);
    return names;
}

void *os_huge_new(size_t bytes) { return memory_check(malloc(bytes)); }
