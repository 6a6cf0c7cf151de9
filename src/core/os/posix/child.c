#include "core/os/child.h"

#include "core/base/path.h"
#include "core/os/posix/posix.h"
#include "core/os/process.h"
#include "core/os/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_MS 50
#define DYING_MS 1000
#define SPAWN_SETSID 0x80 /* glibc has it from 2.26 on */

const char *os_find_program(Arena *arena, const char *name) {
    TextList folders = os_folder_list(arena, "PATH");
    for (size_t i = 0; i < folders.len; i++) {
        const char *path = path_join(arena, folders.items[i], name);
        if (os_stat(path).kind == OS_FILE && os_stat(path).executable)
            return path;
    }
    return NULL;
}

static char *const *terminated(Arena *arena, const TextList *first, char **more) {
    TextList all = {0};
    list_add_all(arena, &all, first);
    for (; more && *more; more++)
        list_add(arena, &all, *more);
    list_add(arena, &all, NULL);
    return (char *const *)all.items;
}

/* The child leads a process group, so that its own children can be stopped with it. */
static bool spawn(Arena *arena, const OsCommand *command, int output, pid_t *child, Err *err) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_init(&attributes);
    if (posix_spawnattr_setflags(&attributes, SPAWN_SETSID) != 0)
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int reason =
        posix_spawnp(child, command->argv.items[0], &actions, &attributes,
                     terminated(arena, &command->argv, NULL),
                     terminated(arena, &command->variables, command->inherits ? environ : NULL));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = reason;
    return reason == 0 || platform_fail(err, N_("cannot run"), command->argv.items[0]);
}

/* False once there is nothing more to read for now. */
static bool take_output(int input, int wait_ms, Buf *output) {
    char chunk[16 * KIB];
    if (poll(&(struct pollfd){.fd = input, .events = POLLIN}, 1, wait_ms) <= 0)
        return false;
    ssize_t got = read(input, chunk, sizeof chunk);
    if (got <= 0) {
        poll(NULL, 0, MIN(wait_ms, 1));
        return false;
    }
    child_keep_output(output, (Str){chunk, (size_t)got});
    return true;
}

/* A process that is stuck inside a driver outlives even SIGKILL, so the wait is bounded. */
static void stop(pid_t child) {
    kill(-child, SIGKILL);
    for (int waited = 0; waited < DYING_MS && waitpid(child, NULL, WNOHANG) == 0; waited++)
        poll(NULL, 0, 1);
}

/* The pipe's end is not waited for: a daemon that the child started may hold it open. */
static bool follow(Arena *arena, pid_t child, int input, uint64_t limit_ms, OsOutcome *out,
                   Err *err) {
    AUTO(buf_free) Buf output = {0};
    int status = 0;
    bool timed_out = false;
    for (uint64_t start = os_milliseconds(); waitpid(child, &status, WNOHANG) == 0;) {
        timed_out = limit_ms > 0 && os_milliseconds() - start > limit_ms;
        if (timed_out) {
            stop(child);
            break;
        }
        take_output(input, POLL_MS, &output);
        if (!os_keep_going(err)) {
            stop(child);
            return false;
        }
    }
    while (take_output(input, 0, &output))
        continue;
    *out = (OsOutcome){.succeeded = !timed_out && WIFEXITED(status) && WEXITSTATUS(status) == 0,
                       .timed_out = timed_out,
                       .output = {str_copy(arena, buf_str(&output)), output.len}};
    return true;
}

bool os_run(Arena *arena, const OsCommand *command, OsOutcome *out, Err *err) {
    int ends[2];
    pid_t child = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return platform_fail(err, N_("cannot run"), command->argv.items[0]);
    bool started = spawn(arena, command, ends[1], &child, err);
    close(ends[1]);
    bool followed = started && follow(arena, child, ends[0], command->limit_ms, out, err);
    close(ends[0]);
    return followed;
}
