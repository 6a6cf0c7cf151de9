#include "core/os/input.h"

#include "core/os/file.h"
#include "core/os/posix/posix.h"
#include "core/os/thread.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define POLL_MS 100

bool os_copy_input(const char *path, Sink sink, Err *err) {
    AUTO(os_file_close) OsFile file = {0};
    if (path && !os_file_open(&file, path, err))
        return false;
    struct pollfd input = {.fd = path ? (int)file.handle : STDIN_FILENO, .events = POLLIN};
    while (os_keep_going(err)) {
        char chunk[64 * KIB];
        if (poll(&input, 1, POLL_MS) <= 0) /* a plain read would not notice Ctrl-C */
            continue;
        ssize_t got = read(input.fd, chunk, sizeof chunk);
        if (got == 0)
            return true;
        if (got < 0 && errno != EINTR && errno != EAGAIN) {
            platform_fail(err, N_("cannot read"), path ? path : N_("standard input"));
            err->kind = ERR_INPUT;
            return false;
        }
        if (got > 0 && !sink.write(sink.self, (Str){chunk, (size_t)got}, err))
            return false;
    }
    return false;
}

bool os_input_is_redirected(void) {
    struct stat status;
    return fstat(STDIN_FILENO, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISREG(status.st_mode));
}
