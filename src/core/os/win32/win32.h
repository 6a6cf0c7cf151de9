/* What the Windows files share. Paths are UTF-8 with forward slashes until they get here. */
#pragma once

#include "core/os/platform.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

wchar_t *win_wide(Arena *arena, const char *text);
const char *win_utf8(Arena *arena, const wchar_t *text, size_t len);
/* Absolute, in the \\?\ form. */
wchar_t *win_path(Arena *arena, const char *path);

/* Returns `succeeded`. After a failure it keeps the system's reason, which later calls would lose.
 */
bool win_ok(BOOL succeeded);
DWORD win_reason(void);

/* Virus scanners and the search indexer open each new file for a moment. */
typedef struct {
    DWORD limit_ms, waited_ms;
} RetryPolicy;

#define RETRY_POLICY_FOR_FILE ((RetryPolicy){3000})
#define RETRY_POLICY_FOR_TREE ((RetryPolicy){15000})
/* Whether the last failure may be their doing. If so, it has waited a little. */
bool win_should_retry(RetryPolicy *retry_policy);

/* INVALID_HANDLE_VALUE after a failure. */
HANDLE win_open(const char *path, DWORD access, DWORD sharing, DWORD disposition, DWORD flags);
bool win_move(const char *from, const char *to, DWORD flags, RetryPolicy retry_policy);
/* False if it is not read-only, or cannot be removed all the same. */
bool win_remove_read_only(const char *path);

static inline HANDLE win_handle(intptr_t handle) {
    return (HANDLE)handle; // NOLINT(performance-no-int-to-ptr): it was one
}

/* What is held for as long as the stage at `path` is alive. */
const char *win_stage_lock(Arena *arena, const char *path);

wchar_t *win_command_line(Arena *arena, const TextList *argv);
