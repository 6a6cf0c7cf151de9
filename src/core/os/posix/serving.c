#include "core/os/serving.h"

#include "core/os/posix/posix.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} SocketAddress;

/* A static program has no resolver. */
static socklen_t parse_address(const char *text, uint16_t port, SocketAddress *out) {
    *out = (SocketAddress){.v4 = {AF_INET, htons(port)}};
    if (inet_pton(AF_INET, text_equal(text, "localhost") ? "127.0.0.1" : text, &out->v4.sin_addr) ==
        1)
        return sizeof out->v4;
    *out = (SocketAddress){.v6 = {AF_INET6, htons(port)}};
    return inet_pton(AF_INET6, text, &out->v6.sin6_addr) == 1 ? sizeof out->v6 : 0;
}

bool os_listen(const char *address, uint16_t *port, OsSocket *out, Err *err) {
    SocketAddress place;
    socklen_t size = parse_address(address, *port, &place);
    if (size == 0)
        return listen_fail_address(address, err);
    int listener = socket(place.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    *out = listener;
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, &place.any, size) == 0 && listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, &place.any, &size) == 0) {
        *port = ntohs(place.v4.sin_port); /* both kinds have it there */
        return true;
    }
    int reason = errno;
    if (listener >= 0)
        close(listener);
    return listen_fail(address, *port, strerror(reason), reason == EADDRNOTAVAIL, err);
}

uint64_t os_raise_file_limit(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    return MAX(setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur, 256);
}

/* Gives -1 and a reason if it fails. */
static int open_below(const char *root, const char *path, int *reason) {
    AUTO(arena_free) Arena scratch = {0};
    int descriptor = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    *reason = errno;
    for (Str rest = str_from(path), part; descriptor >= 0 && str_next(&rest, '/', &part);) {
        int folder = descriptor;
        descriptor = openat(folder, str_copy(&scratch, part),
                            O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        *reason = errno;
        close(folder);
    }
    return descriptor;
}

OsServing os_served_open(const char *root, const char *path, OsServed *out) {
    struct stat info;
    int reason = 0, descriptor = open_below(root, path, &reason);
    if (descriptor < 0 && reason == ENOENT) /* we may have been in a tree that was being replaced */
        descriptor = open_below(root, path, &reason);
    out->descriptor = descriptor;
    if (descriptor < 0)
        return reason == EMFILE || reason == ENFILE || reason == ENOMEM || reason == EIO
                   ? OS_SERVING_BUSY
                   : OS_SERVING_ABSENT;
    if (fstat(descriptor, &info) != 0 || !S_ISREG(info.st_mode) ||
        fcntl(descriptor, F_SETFL, 0) != 0)
        return OS_SERVING_ABSENT;
    out->size = (uint64_t)info.st_size;
    snprintf(out->tag, sizeof out->tag, "\"%lx-%lx-%lx\"", (unsigned long)info.st_ino,
             (unsigned long)info.st_size,
             (unsigned long)info.st_mtim.tv_sec * 1000000000 + (unsigned long)info.st_mtim.tv_nsec);
    return OS_SERVING_OPEN;
}

void os_served_close(OsServed *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
}
