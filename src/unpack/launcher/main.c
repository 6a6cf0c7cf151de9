/* Installed as Scripts\NAME.exe, it runs NAME-script.py with the environment's Python. It finds
 * both from its own place, so the same bytes serve every script in every prefix. With WINDOWED it
 * opens no console, and runs NAME-script.pyw with pythonw.exe. */
#define WIN32_LEAN_AND_MEAN
#include <wchar.h>
#include <windows.h>

#ifdef WINDOWED
#define PYTHON L"pythonw.exe"
#define SCRIPT_ENDING L"-script.pyw"
#else
#define PYTHON L"python.exe"
#define SCRIPT_ENDING L"-script.py"
#endif

enum { UNITS_MAX = 32768, EXIT_NOT_STARTED = 101 };

static int complain(const wchar_t *python) {
    static wchar_t text[UNITS_MAX + 200];
    wcscat(wcscat(wcscpy(text, L"error: cannot start "), python),
           L"\r\nhint: check this environment with: gapcrate-unpack verify PREFIX\r\n");
#ifdef WINDOWED
    MessageBoxW(NULL, text, L"gapcrate", MB_ICONERROR);
#else
    static char bytes[3 * sizeof text / sizeof text[0]];
    HANDLE error = GetStdHandle(STD_ERROR_HANDLE);
    DWORD count =
        (DWORD)WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, sizeof bytes, NULL, NULL) - 1;
    if (!WriteConsoleW(error, text, (DWORD)wcslen(text), &(DWORD){0}, NULL))
        WriteFile(error, bytes, count, &count, NULL);
#endif
    return EXIT_NOT_STARTED;
}

/* A venv has it in Scripts, and conda in the folder above. */
static void find_python(const wchar_t *own, wchar_t *python) {
    wcscpy(python, own);
    for (int up = 0; up < 2 && wcsrchr(python, L'\\'); up++) {
        wchar_t *slash = wcsrchr(python, L'\\');
        wcscpy(slash + 1, PYTHON);
        if (up == 1 || GetFileAttributesW(python) != INVALID_FILE_ATTRIBUTES)
            return;
        *slash = 0;
    }
}

/* They are passed on as they were typed, so that nothing is quoted twice. */
static const wchar_t *arguments(void) {
    const wchar_t *rest = GetCommandLineW();
    for (BOOL is_quoted = FALSE; *rest && (is_quoted || (*rest != L' ' && *rest != L'\t')); rest++)
        is_quoted ^= *rest == L'"';
    return rest;
}

/* Python gets Ctrl-C too, and decides. */
static BOOL WINAPI leave_to_child(DWORD event) { return event <= CTRL_BREAK_EVENT; }

/* If we are killed, so is Python, but not the programs that it has started. */
static void tie_to_us(HANDLE process) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                                       JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK};
    HANDLE job = CreateJobObjectW(NULL, NULL);
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(job, process);
}

int main(void) {
    static wchar_t own[UNITS_MAX], python[UNITS_MAX + sizeof PYTHON], line[4 * UNITS_MAX];
    STARTUPINFOW startup;
    PROCESS_INFORMATION child;
    DWORD code = EXIT_NOT_STARTED;
    GetModuleFileNameW(NULL, own, UNITS_MAX);
    find_python(own, python);
    if (wcsrchr(own, L'.'))
        *wcsrchr(own, L'.') = 0;
    const wchar_t *parts[] = {L"\"", python, L"\" \"", own, SCRIPT_ENDING, L"\"", arguments()};
    for (size_t i = 0; i < sizeof parts / sizeof parts[0]; i++)
        wcscat(line, parts[i]);
    GetStartupInfoW(&startup);
    if (GetStdHandle(
            STD_OUTPUT_HANDLE)) { /* a windowed program has them only if they are redirected */
        startup.dwFlags |= STARTF_USESTDHANDLES;
        startup.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
        startup.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE);
        startup.hStdError = GetStdHandle(STD_ERROR_HANDLE);
    }
    SetConsoleCtrlHandler(leave_to_child, TRUE);
    if (!CreateProcessW(python, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child))
        return complain(python);
    tie_to_us(child.hProcess);
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &code);
    return (int)code;
}
