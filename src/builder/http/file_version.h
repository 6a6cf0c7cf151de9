/* What tells one state of a file on a server from another, where no hash does. */
#pragma once

#include "builder/http/http.h"

typedef struct {
    const char *etag, *last_modified; /* each may be NULL */
    uint64_t size;                    /* zero if not known */
} FileVersion;

FileVersion file_version_of(const HttpResponse *response);
/* Whether the server gave more than a size, so that it can be relied on in a later run. */
bool file_version_lasts(FileVersion version);
bool file_version_matches(FileVersion version, const HttpResponse *response);
/* Three lines. */
const char *file_version_text(Arena *arena, FileVersion version);
/* Moves them out of `*rest`. */
bool file_version_take(Arena *arena, Str *rest, FileVersion *out);
