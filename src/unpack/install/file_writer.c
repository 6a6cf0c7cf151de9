/* Writes the files of a stream: checked, patched, and on their way to disk early. */
#include "core/hash/blake2b.h"
#include "unpack/install/context.h"
#include "unpack/install/patch.h"

/* For a smaller file, the two calls would cost more than they save. */
#define LARGE_FILE_BYTES (256 * KIB)
#define WRITE_BACK_BYTES (8 * MIB)
#define TWIN_MEMORY_MAX MIB

/* Hashes a file's bytes on their way to disk, and again after patching if that changes them. */
typedef struct {
    Blake2b original, patched;
    OsFile file;
    Patcher patcher;
    uint64_t unsent;
    bool is_checked; /* by its signed frames, and a checksum of its decoding */
    bool is_scratch; /* it need never reach the disk */
} FileWriter;

static void writer_free(FileWriter *writer) {
    os_file_close(&writer->file);
    patcher_free(&writer->patcher);
}

static bool write_out(FileWriter *writer, Str bytes, Err *err) {
    if (!os_file_write(&writer->file, bytes, err))
        return false;
    writer->unsent += bytes.len;
    if (writer->unsent >= WRITE_BACK_BYTES && !writer->is_scratch) {
        os_file_start_sync(&writer->file);
        writer->unsent = 0;
    }
    return true;
}

static bool write_patched(void *self, Str bytes, Err *err) {
    FileWriter *writer = self;
    blake2b_add(&writer->patched, bytes);
    return write_out(writer, bytes, err);
}

static bool write_original(void *self, Str bytes, Err *err) {
    FileWriter *writer = self;
    if (!writer->is_checked)
        blake2b_add(&writer->original, bytes);
    return writer->patcher.patch ? patcher_write(&writer->patcher, bytes, err)
                                 : write_out(writer, bytes, err);
}

bool install_relies_on_checksum(const InstallContext *install, const Decoder *decoder) {
    if (install->only) /* it seldom reads a stream to its end */
        return false;
    return decoder->has_checksum ||
           (decoder->is_verbatim && install->bundle->manifest.has_frame_checksums);
}

/* Takes the bytes from `spool` if that has any, or else from `decoder`. */
static bool write_file(const InstallContext *install, const PlanEntry *file, Decoder *decoder,
                       Source spool, Err *err) {
    if (link_source_give(install->link_source, install->stage, file))
        return os_keep_going(err);
    AUTO(arena_free) Arena scratch = {0};
    AUTO(writer_free) FileWriter writer = {.is_scratch = install->is_flat};
    Sink sink = {write_original, &writer};
    bool patched = plan_depends_on_prefix(file);
    OsMode mode = file->executable ? OS_MODE_EXECUTABLE : OS_MODE_PLAIN;
    writer.is_checked = install_relies_on_checksum(install, decoder);
    blake2b_start(&writer.original);
    if (patched) {
        blake2b_start(&writer.patched);
        Sink onward = {write_patched, &writer};
        if (!patcher_start(&writer.patcher, &file->patch, install->prefix, onward, err))
            return err_wrap(err, "%s", file->path);
    }
    if (!os_stage_file(install->stage, install_staged_name(&scratch, install, file->path), mode,
                       &writer.file, err))
        return false;
    if (file->size >= LARGE_FILE_BYTES && !patched)
        os_file_reserve(&writer.file, MIN(file->size, install->bundle->manifest.needs.disk_bytes));
    if (!(spool.read_at ? source_copy(spool, sink, err)
                        : decoder_copy(decoder, file->size, sink, err)))
        return false;
    if (!writer.is_checked && !digest_equal(blake2b_finish(&writer.original), file->blake2b))
        return err_set(err, ERR_INTEGRITY, "'%s' does not match its hash in the plan", file->path);
    if (patched && !patcher_finish(&writer.patcher, err))
        return false;
    if (patched)
        receipt_note(install->log, file->path, blake2b_finish(&writer.patched));
    if (writer.unsent >= LARGE_FILE_BYTES && !writer.is_scratch)
        os_file_start_sync(&writer.file);
    return os_file_set_time(&writer.file, (int64_t)file->time, err) &&
           os_file_finish(&writer.file, err);
}

bool install_twins(const InstallContext *install, const PlanEntry *files, size_t count,
                   Decoder *decoder, Err *err) {
    AUTO(os_file_close) OsFile scratch = {0};
    AUTO(buf_free) Buf held = {0};
    if (files->offset < decoder->position)
        return err_set(err, ERR_INTEGRITY, "the plan has '%s' out of order", files->path);
    if (!decoder_copy(decoder, files->offset - decoder->position, (Sink){0}, err))
        return false;
    if (count == 1)
        return write_file(install, files, decoder, (Source){0}, err);
    bool is_small = files->size <= TWIN_MEMORY_MAX;
    if ((!is_small && !os_file_open_scratch(&scratch, install->stage->path, err)) ||
        !decoder_copy(decoder, files->size, is_small ? buf_sink(&held) : os_file_sink(&scratch),
                      err))
        return false;
    Str bytes = buf_str(&held);
    Source spool = source_over(&bytes);
    if (!is_small && !os_file_source(&scratch, &spool, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!write_file(install, &files[i], decoder, spool, err))
            return false;
    return true;
}
