#include "builder/archive/library_reader.h"

#include "builder/archive/entry_names.h"
#include "core/base/path.h"

#include <stdio.h>

#define CHUNK_BYTES (256 * KIB)

void library_reader_free(LibraryReader *reader) {
    archive_read_free(reader->archive);
    buf_free(&reader->chunk);
    os_utf8_end(&reader->utf8);
}

static la_ssize_t supply(struct archive *archive, void *self, const void **bytes) {
    LibraryReader *from = self;
    size_t count = MIN(CHUNK_BYTES, from->source.size - from->position);
    (void)archive;
    from->chunk.len = 0;
    char *room = buf_extend(&from->chunk, count);
    from->source_failed |= !source_read(from->source, from->position, room, count, from->err);
    from->position += count;
    *bytes = room;
    return from->source_failed ? ARCHIVE_FATAL : (la_ssize_t)count;
}

static la_int64_t seek(struct archive *archive, void *self, la_int64_t offset, int whence) {
    LibraryReader *from = self;
    uint64_t base = whence == SEEK_SET   ? 0
                    : whence == SEEK_CUR ? from->position
                                         : from->source.size;
    (void)archive;
    if (base + (uint64_t)offset > from->source.size)
        return ARCHIVE_FATAL;
    from->position = base + (uint64_t)offset;
    return (la_int64_t)from->position;
}

bool library_reader_fail(const LibraryReader *from) {
    const char *reason = archive_error_string(from->archive);
    return !from->source_failed &&
           err_set(from->err, ERR_UNFIT, "%s", reason ? reason : N_("it gave no reason"));
}

bool library_reader_open(LibraryReader *from, UnpackFormats formats) {
    from->utf8 = os_utf8_begin();
    from->archive = memory_check(archive_read_new());
    archive_read_support_format_7zip(from->archive);
    archive_read_support_format_zip_seekable(from->archive);
    if (formats == UNPACK_ANY) {
        archive_read_support_format_tar(from->archive);
        archive_read_support_format_raw(from->archive);
        /* Not all filters: some would start other programs. */
        archive_read_support_filter_gzip(from->archive);
        archive_read_support_filter_bzip2(from->archive);
        archive_read_support_filter_xz(from->archive);
        archive_read_support_filter_zstd(from->archive);
    }
    entry_names_prepare(from->archive);
    archive_read_set_seek_callback(from->archive, seek);
    return archive_read_open(from->archive, from, NULL, supply, NULL) == ARCHIVE_OK ||
           library_reader_fail(from);
}

bool library_reader_next(LibraryReader *from, struct archive_entry **entry) {
    AUTO(arena_free) Arena scratch = {0};
    int result = archive_read_next_header(from->archive, entry);
    if (result == ARCHIVE_EOF)
        *entry = NULL;
    return result == ARCHIVE_EOF ||
           (result == ARCHIVE_OK && entry_name(&scratch, *entry, ENTRY_PATH)) ||
           library_reader_fail(from);
}

const char *library_reader_path(Arena *arena, struct archive_entry *entry) {
    return path_tidy(arena, str_from(str_replace(
                                arena, str_from(entry_name(arena, entry, ENTRY_PATH)), "\\", "/")));
}
