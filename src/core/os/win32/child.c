#include "core/os/child.h"

#include "core/base/path.h"
#include "core/base/windows_text.h"
#include "core/os/process.h"
#include "core/os/thread.h"
#include "core/os/win32/win32.h"

#include <wchar.h>

#define POLL_MS 20

const char *os_find_program(Arena *arena, const char *name) {
    static const char *const endings[] = {".exe", ".bat", ".cmd"};
    TextList folders = os_folder_list(arena, "PATH");
    for (size_t i = 0; i < folders.len; i++) {
        for (size_t k = 0; k < COUNT(endings); k++) {
            bool has_it = str_ends(str_from(str_lower(arena, str_from(name))), endings[k]);
            const char *path = path_join(arena, folders.items[i],
                                         str_format(arena, "%s%s", name, has_it ? "" : endings[k]));
            if (os_stat(path).kind == OS_FILE)
                return path;
        }
    }
    return NULL;
}

/* Left to itself, Windows would look in our own folder and the current one before PATH. */
wchar_t *win_command_line(Arena *arena, const TextList *argv) {
    AUTO(buf_free) Buf line = {0};
    const char *program = argv->items[0];
    const char *found = strpbrk(program, "/\\") ? NULL : os_find_program(arena, program);
    buf_format(&line, "\"%s\"", windows_path(arena, found ? found : program));
    for (size_t i = 1; i < argv->len; i++) {
        buf_add_char(&line, ' ');
        windows_quote(&line, argv->items[i]);
    }
    return win_wide(arena, buf_text(&line));
}

/* The job holds the child's own children too, and closing it ends them all. */
typedef struct {
    HANDLE job, process, from_child, to_us;
} Child;

static void child_end(Child *child) {
    HANDLE handles[] = {child->job, child->process, child->from_child, child->to_us};
    for (size_t i = 0; i < COUNT(handles); i++)
        if (handles[i])
            CloseHandle(handles[i]);
}

static bool sets_variable(const TextList *lines, const char *name) {
    for (size_t i = 0; i < lines->len; i++) {
        Str line = str_from(lines->items[i]);
        if (str_is_any_case(str_take_until(&line, "="), name))
            return true;
    }
    return false;
}

/* Few programs start without the variables that say where Windows is. */
static wchar_t *environment_of(Arena *arena, const OsCommand *command) {
    AUTO(buf_free) Buf block = {0};
    TextList lines = {0}, names = command->inherits
                                      ? os_env_names(arena)
                                      : LIST_OF("ComSpec", "PATHEXT", "SystemDrive", "SystemRoot");
    list_add_all(arena, &lines, &command->variables);
    for (size_t i = 0; i < names.len; i++)
        if (os_env(names.items[i]) && !sets_variable(&command->variables, names.items[i]))
            list_add(arena, &lines,
                     str_format(arena, "%s=%s", names.items[i], os_env(names.items[i])));
    for (size_t i = 0; i < lines.len; i++) {
        const wchar_t *wide = win_wide(arena, lines.items[i]);
        buf_add(&block, (Str){(const char *)wide, (wcslen(wide) + 1) * sizeof *wide});
    }
    wchar_t *terminated = ARENA_NEW(arena, wchar_t, block.len / sizeof(wchar_t) + 2);
    return memcpy(terminated, buf_str(&block).ptr, block.len);
}

static bool spawn(Arena *arena, const OsCommand *command, Child *child) {
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
    PROCESS_INFORMATION started;
    if (!win_ok(CreatePipe(&child->from_child, &child->to_us, &inherited, 64 * KIB)))
        return false;
    SetHandleInformation(child->from_child, HANDLE_FLAG_INHERIT, 0);
    HANDLE nothing =
        CreateFileW(L"NUL", GENERIC_READ, SHARE_ALL, &inherited, OPEN_EXISTING, 0, NULL);
    STARTUPINFOW startup = {.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = nothing,
                            .hStdOutput = child->to_us,
                            .hStdError = child->to_us};
    bool is_running =
        win_ok(CreateProcessW(NULL, win_command_line(arena, &command->argv), NULL, NULL, TRUE,
                              CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT,
                              environment_of(arena, command), NULL, &startup, &started));
    CloseHandle(nothing);
    if (!is_running)
        return false;
    child->process = started.hProcess;
    child->job = CreateJobObjectW(NULL, NULL);
    SetInformationJobObject(child->job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(child->job, child->process);
    ResumeThread(started.hThread);
    CloseHandle(started.hThread);
    return true;
}

/* False once there is nothing more to read for now. */
static bool take_output(HANDLE pipe, Buf *output) {
    char chunk[16 * KIB];
    DWORD waiting = 0, got = 0;
    if (!PeekNamedPipe(pipe, NULL, 0, NULL, &waiting, NULL) || waiting == 0 ||
        !ReadFile(pipe, chunk, MIN(waiting, (DWORD)sizeof chunk), &got, NULL))
        return false;
    child_keep_output(output, (Str){chunk, got});
    return true;
}

bool os_run(Arena *arena, const OsCommand *command, OsOutcome *out, Err *err) {
    AUTO(child_end) Child child = {0};
    AUTO(buf_free) Buf output = {0};
    bool timed_out = false;
    DWORD code = 1, pause = 0;
    if (!spawn(arena, command, &child))
        return platform_fail(err, N_("cannot run"), command->argv.items[0]);
    for (uint64_t start = os_milliseconds();
         !timed_out && WaitForSingleObject(child.process, pause) == WAIT_TIMEOUT;) {
        pause = take_output(child.from_child, &output) ? 0 : POLL_MS;
        timed_out = command->limit_ms > 0 && os_milliseconds() - start > command->limit_ms;
        if (!os_keep_going(err))
            return false;
    }
    if (timed_out)
        TerminateProcess(child.process, 1);
    while (take_output(child.from_child, &output))
        continue;
    GetExitCodeProcess(child.process, &code);
    *out = (OsOutcome){.succeeded = !timed_out && code == 0,
                       .timed_out = timed_out,
                       .output = {str_copy(arena, buf_str(&output)), output.len}};
    return true;
}
