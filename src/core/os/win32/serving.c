#include "core/os/serving.h"

#include "core/base/path.h"
#include "core/os/win32/win32.h"

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <winsock2.h>
#include <ws2tcpip.h>

bool os_listen(const char *address, uint16_t *port, OsSocket *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    struct addrinfo wanted = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM},
                    *place = NULL;
    struct sockaddr_in6 bound = {0};
    WSADATA version;
    if (WSAStartup(MAKEWORD(2, 2), &version) != 0 ||
        getaddrinfo(text_equal(address, "localhost") ? "127.0.0.1" : address,
                    str_format(&scratch, "%u", *port), &wanted, &place) != 0)
        return listen_fail_address(address, err);
    SOCKET listener = socket(place->ai_family, SOCK_STREAM, 0);
    bool listens = bind(listener, place->ai_addr, (int)place->ai_addrlen) == 0 &&
                   listen(listener, SOMAXCONN) == 0 &&
                   getsockname(listener, (struct sockaddr *)&bound, &(int){sizeof bound}) == 0;
    int reason = WSAGetLastError();
    freeaddrinfo(place);
    *out = (OsSocket)listener;
    if (listens) {
        *port = ntohs(bound.sin6_port); /* both kinds have it there */
        return true;
    }
    closesocket(listener);
    return listen_fail(address, *port,
                       reason == WSAEADDRINUSE ? N_("Address already in use")
                                               : msg_format(&scratch, "error %d", reason),
                       reason == WSAEADDRNOTAVAIL, err);
}

/* The C library's own limit. */
uint64_t os_raise_file_limit(void) { return 2048; }

/* A colon would name a stream, and Windows reads PROGRA~1 as the short form of another name. */
static bool is_plain_below(const char *root, const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    const char *whole = path_join(&scratch, root, path);
    if (strchr(path, ':') ||
        (strchr(path, '~') && !text_equal(os_absolute_path(&scratch, whole), whole)))
        return false;
    for (; !text_equal(path, "."); path = path_parent(&scratch, path))
        if (os_lstat(path_join(&scratch, root, path)).kind == OS_LINK)
            return false;
    return true;
}

OsServing os_served_open(const char *root, const char *path, OsServed *out) {
    AUTO(arena_free) Arena scratch = {0};
    BY_HANDLE_FILE_INFORMATION info;
    out->descriptor = -1;
    if (!is_plain_below(root, path))
        return OS_SERVING_ABSENT;
    HANDLE file =
        win_open(path_join(&scratch, root, path), GENERIC_READ, SHARE_ALL, OPEN_EXISTING, 0);
    if (file == INVALID_HANDLE_VALUE)
        return win_reason() == ERROR_SHARING_VIOLATION ? OS_SERVING_BUSY : OS_SERVING_ABSENT;
    if (GetFileInformationByHandle(file, &info))
        out->descriptor = _open_osfhandle((intptr_t)file, _O_RDONLY | _O_BINARY);
    if (out->descriptor < 0) {
        CloseHandle(file);
        return OS_SERVING_BUSY;
    }
    out->size = (uint64_t)info.nFileSizeHigh << 32 | info.nFileSizeLow;
    snprintf(out->tag, sizeof out->tag, "\"%lx-%lx-%lx%08lx\"", info.nFileIndexLow,
             info.nFileSizeLow, info.ftLastWriteTime.dwHighDateTime,
             info.ftLastWriteTime.dwLowDateTime);
    return OS_SERVING_OPEN;
}

void os_served_close(OsServed *file) {
    if (file->descriptor >= 0)
        _close(file->descriptor);
}
