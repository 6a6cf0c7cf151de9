#include "builder/http/file_version.h"

#include <inttypes.h>

#define HEADER_BYTES_MAX 400

static const char *storable(const char *header) {
    return header && header[0] && strlen(header) < HEADER_BYTES_MAX ? header : NULL;
}

FileVersion file_version_of(const HttpResponse *response) {
    return (FileVersion){.etag = storable(response->etag),
                         .last_modified = storable(response->last_modified),
                         .size = response->total};
}

bool file_version_lasts(FileVersion version) { return version.etag || version.last_modified; }

/* A server that compresses on the way marks the tag as weak, or adds to its end. */
static Str bare_tag(const char *etag) {
    Str tag = str_from(etag);
    str_eat(&tag, "W/");
    str_eat_end(&tag, "\"");
    str_eat_end(&tag, "-gzip");
    return tag;
}

bool file_version_matches(FileVersion version, const HttpResponse *response) {
    FileVersion other = file_version_of(response);
    if (version.size > 0 && other.size > 0 && version.size != other.size)
        return false;
    return str_equal(bare_tag(version.etag), bare_tag(other.etag)) &&
           text_equal(version.last_modified, other.last_modified) &&
           (file_version_lasts(version) || (version.size > 0 && other.size > 0));
}

const char *file_version_text(Arena *arena, FileVersion version) {
    return str_format(arena, "%s\n%s\n%" PRIu64 "\n", str_from(version.etag).ptr,
                      str_from(version.last_modified).ptr, version.size);
}

bool file_version_take(Arena *arena, Str *rest, FileVersion *out) {
    Str etag, modified, size;
    if (!str_cut(*rest, "\n", &etag, rest) || !str_cut(*rest, "\n", &modified, rest) ||
        !str_cut(*rest, "\n", &size, rest))
        return false;
    *out = (FileVersion){.etag = etag.len ? str_copy(arena, etag) : NULL,
                         .last_modified = modified.len ? str_copy(arena, modified) : NULL};
    return str_to_u64(size, &out->size);
}
