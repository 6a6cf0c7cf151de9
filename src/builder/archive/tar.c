#include "builder/archive/tar.h"

#include "builder/archive/entry_names.h"
#include "builder/archive/examine.h"
#include "core/base/limits.h"
#include "core/base/map.h"
#include "core/base/path.h"
#include "core/bundle/framing.h"
#include "core/codec/decoder.h"

#include <archive.h>
#include <archive_entry.h>

#define PEEK_ENTRIES_MAX 64
#define PEEK_FILE_BYTES_MAX MIB
/* Past this many, the entries are counted before memory is spent on them. */
#define MANY_ENTRIES 200000

typedef struct {
    Arena *arena;
    Source member;
    const Stream *stream;
    Decoder decoder;
    struct archive *archive;
    KeepContent *keep;
    BinaryBuffer *binary_buffer;
    ScannedFiles *files;
    Map index_by_path;
    bool decoder_failed;
    Err *err;
} TarScan;

static void tar_scan_free(TarScan *scan) {
    archive_read_free(scan->archive);
    decoder_close(&scan->decoder);
}

static la_ssize_t supply(struct archive *archive, void *self, const void **bytes) {
    TarScan *scan = self;
    Str chunk = {0};
    (void)archive;
    scan->decoder_failed = !decoder_next(&scan->decoder, UINT64_MAX, &chunk, scan->err);
    *bytes = chunk.ptr;
    return scan->decoder_failed ? ARCHIVE_FATAL : (la_ssize_t)chunk.len;
}

static bool fail_archive(const TarScan *scan) {
    const char *reason = archive_error_string(scan->archive);
    if (!scan->decoder_failed)
        err_set(scan->err, ERR_INTEGRITY, "its tar archive is damaged: %s", reason ? reason : "?");
    return false;
}

static bool read_content(TarScan *scan, Scanned *file) {
    AUTO(examiner_free) Examiner examiner = {0};
    if (!examiner_start(&examiner, file, scan->keep(str_from(file->path)), scan->binary_buffer,
                        scan->err))
        return false;
    for (;;) {
        const void *bytes = NULL;
        size_t len = 0;
        la_int64_t offset = 0;
        int result = archive_read_data_block(scan->archive, &bytes, &len, &offset);
        if (result == ARCHIVE_EOF)
            break;
        if (result != ARCHIVE_OK)
            return fail_archive(scan);
        if (!examiner_add(&examiner, (Str){bytes, len}, scan->err))
            return false;
    }
    if (!examiner_finish(&examiner, scan->arena, scan->err))
        return false;
    return examiner.seen == file->size ||
           err_set(scan->err, ERR_INPUT,
                   "'%s' is stored as a sparse file, which gapcrate cannot install", file->path);
}

static bool follow_hard_link(TarScan *scan, const char *target, Scanned *file) {
    const char *path = file->path;
    const size_t *index =
        map_get(&scan->index_by_path, str_from(path_tidy(scan->arena, str_from(target))));
    if (!index)
        return err_set(scan->err, ERR_INTEGRITY, "'%s' is a hard link to '%s', which is not there",
                       path, target);
    *file = scan->files->items[*index];
    file->path = path;
    return true;
}

static bool read_entry(TarScan *scan, struct archive_entry *entry, Scanned *file) {
    const char *original = entry_name(scan->arena, entry, ENTRY_HARD_LINK);
    if (original)
        return follow_hard_link(scan, original, file);
    if (archive_entry_filetype(entry) == AE_IFDIR) {
        file->kind = SCANNED_DIRECTORY;
        return true;
    }
    if (archive_entry_filetype(entry) == AE_IFLNK) {
        file->kind = SCANNED_LINK;
        file->target = str_from(entry_name(scan->arena, entry, ENTRY_SYMLINK)).ptr;
        return true;
    }
    if (archive_entry_filetype(entry) != AE_IFREG)
        return err_set(scan->err, ERR_INTEGRITY, "'%s' is a device or a pipe", file->path);
    file->executable = (archive_entry_perm(entry) & 0111) != 0;
    file->time = (uint64_t)MAX(archive_entry_mtime(entry), 0);
    /* Having read the headers, libarchive has consumed exactly up to the data. */
    file->offset = (uint64_t)archive_filter_bytes(scan->archive, 0);
    file->size = (uint64_t)archive_entry_size(entry);
    return read_content(scan, file);
}

static bool tar_open(TarScan *scan, Source member, const Stream *stream) {
    scan->member = member;
    scan->stream = stream;
    scan->archive = memory_check(archive_read_new());
    archive_read_support_format_tar(scan->archive);
    entry_names_prepare(scan->archive);
    return decoder_open(&scan->decoder, member, stream, scan->err) &&
           (archive_read_open(scan->archive, scan, NULL, supply, NULL) == ARCHIVE_OK ||
            fail_archive(scan));
}

/* Skims the headers, which is far quicker than libarchive. Stops early at damage or a huge file. */
static uint64_t count_entries(const TarScan *scan) {
    Err unreadable;
    AUTO(decoder_close) Decoder decoder = {0};
    AUTO(buf_free) Buf block = {0};
    uint64_t count = 0, following_bytes = 0;
    bool is_entry = false;
    if (!decoder_open(&decoder, scan->member, scan->stream, &unreadable))
        return 0;
    while (count <= LIMIT_FILES &&
           decoder_copy(&decoder, following_bytes, (Sink){0}, &unreadable) &&
           decoder_copy(&decoder, TAR_BLOCK, buf_sink(&block), &unreadable) &&
           tar_skim_header(buf_str(&block), &following_bytes, &is_entry)) {
        count += is_entry;
        block.len = 0;
    }
    return count;
}

static bool check_room_for_entry(const TarScan *scan) {
    uint64_t count = scan->files->len == MANY_ENTRIES ? count_entries(scan) : scan->files->len + 1;
    return count <= LIMIT_FILES ||
           err_set(scan->err, ERR_INPUT, "it has more files than the limit of 5 million");
}

/* We never set a locale, so a name outside ASCII is passed on as it is, with a warning. */
static const char *next_path(Arena *arena, int result, struct archive_entry *entry) {
    AUTO(arena_free) Arena scratch = {0};
    const char *name = result == ARCHIVE_OK || result == ARCHIVE_WARN
                           ? entry_name(&scratch, entry, ENTRY_PATH)
                           : NULL;
    return name ? path_tidy(arena, str_from(name)) : NULL;
}

static bool read_entries(TarScan *scan) {
    for (;;) {
        struct archive_entry *entry = NULL;
        int result = archive_read_next_header(scan->archive, &entry);
        if (result == ARCHIVE_EOF)
            return true;
        const char *path = next_path(scan->arena, result, entry);
        if (!path)
            return fail_archive(scan);
        if (!check_room_for_entry(scan))
            return false;
        Scanned file = {.path = path};
        if (!read_entry(scan, entry, &file))
            return false;
        size_t *index = ARENA_NEW(scan->arena, size_t, 1);
        *index = scan->files->len;
        map_put(scan->arena, &scan->index_by_path, str_from(file.path), index);
        VEC_PUSH(scan->arena, scan->files, file);
    }
}

bool tar_scan(Arena *arena, Source member, const Stream *stream, KeepContent *keep,
              BinaryBuffer *binary_buffer, ScannedFiles *out, Err *err) {
    AUTO(tar_scan_free)
    TarScan scan = {
        .arena = arena, .keep = keep, .binary_buffer = binary_buffer, .files = out, .err = err};
    return tar_open(&scan, member, stream) && read_entries(&scan) &&
           decoder_drain(&scan.decoder, err);
}

TextList tar_peek(Arena *arena, Source member, const Stream *stream) {
    Err unreadable;
    AUTO(tar_scan_free) TarScan scan = {.err = &unreadable};
    TextList paths = {0};
    struct archive_entry *entry = NULL;
    for (bool more = tar_open(&scan, member, stream); more && paths.len < PEEK_ENTRIES_MAX;) {
        int result = archive_read_next_header(scan.archive, &entry);
        const char *path = next_path(arena, result, entry);
        more = path != NULL;
        if (more)
            list_add(arena, &paths, path);
        more = more && (uint64_t)archive_entry_size(entry) <= PEEK_FILE_BYTES_MAX;
    }
    return paths;
}
