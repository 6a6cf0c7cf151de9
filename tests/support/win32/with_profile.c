/* Runs the rest of its command line for the user in STAND_IN_PROFILE. wine sets these variables by
 * itself, whatever it is started with. */
#include <wchar.h>
#include <windows.h>

static void set_below(const wchar_t *name, const wchar_t *folder) {
    wchar_t pattern[MAX_PATH], value[MAX_PATH];
    swprintf(pattern, MAX_PATH, L"%%STAND_IN_PROFILE%%%ls", folder);
    ExpandEnvironmentStringsW(pattern, value, MAX_PATH);
    SetEnvironmentVariableW(name, value);
}

int wmain(void);

int wmain(void) {
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    DWORD code = 99;
    set_below(L"USERPROFILE", L"");
    set_below(L"APPDATA", L"\\AppData\\Roaming");
    set_below(L"LOCALAPPDATA", L"\\AppData\\Local");
    wchar_t *line = GetCommandLineW();
    wchar_t *rest = wcschr(line + 1, line[0] == L'"' ? L'"' : L' ') + 1;
    rest += wcsspn(rest, L" ");
    if (!CreateProcessW(NULL, rest, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child))
        return (int)code;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &code);
    return (int)code;
}
