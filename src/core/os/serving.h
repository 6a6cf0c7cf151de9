/* What a web server needs. */
#pragma once

#include "core/base/err.h"
#include "core/base/str.h"

typedef intptr_t OsSocket;

/* `address` is numeric, or "localhost". A `*port` of zero is filled in. */
MUST_USE bool os_listen(const char *address, uint16_t *port, OsSocket *out, Err *err);
/* Returns how many files may now be open, which is at least 256. */
uint64_t os_raise_file_limit(void);

typedef struct {
    int descriptor; /* -1 if closed */
    uint64_t size;
    char tag[64]; /* quoted, and another for any other file or content */
} OsServed;

typedef enum { OS_SERVING_OPEN, OS_SERVING_ABSENT, OS_SERVING_BUSY } OsServing;

/* Opens a regular file whose `path` has passed path_check, and follows no link below `root`. */
OsServing os_served_open(const char *root, const char *path, OsServed *out);
void os_served_close(OsServed *file);
