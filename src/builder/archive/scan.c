#include "builder/archive/scan.h"

#include "builder/archive/examine.h"
#include "core/base/limits.h"

PlanEntry scanned_entry(const Scanned *file, const char *path) {
    return (PlanEntry){.op = PLAN_FILE,
                       .path = path,
                       .executable = file->executable,
                       .offset = file->offset,
                       .size = file->size,
                       .time = file->time,
                       .blake2b = file->blake2b,
                       .binary = file->binary};
}

bool examiner_start(Examiner *examiner, Scanned *file, bool keep, BinaryBuffer *binary_buffer,
                    Err *err) {
    examiner->file = file;
    examiner->keep = keep;
    examiner->binary_buffer = binary_buffer;
    blake2b_start(&examiner->blake2b);
    if (file->size > LIMIT_BUNDLE_BYTES || (keep && file->size > LIMIT_DOCUMENT_BYTES))
        return err_set(err, ERR_INPUT, "'%s' is larger than the limit of %s", file->path,
                       keep ? N_("64 MiB for metadata") : "4 TiB");
    return true;
}

bool examiner_add(Examiner *examiner, Str bytes, Err *err) {
    uint64_t offset = examiner->seen;
    if (examiner->seen < SCANNED_START_BYTES && bytes.len > 0)
        memcpy(examiner->file->start + examiner->seen, bytes.ptr,
               MIN(bytes.len, SCANNED_START_BYTES - examiner->seen));
    examiner->seen += bytes.len;
    blake2b_add(&examiner->blake2b, bytes);
    if (!examiner->has_sha256)
        sha256_add(&examiner->sha256, bytes);
    if (examiner->keep)
        buf_add(&examiner->content, bytes);
    if (!binary_may_start((Str){examiner->file->start, MIN(examiner->seen, SCANNED_START_BYTES)}))
        examiner->binary_buffer = NULL;
    return !examiner->binary_buffer ||
           binary_buffer_write(examiner->binary_buffer, examiner->file->size, offset, bytes, err);
}

static bool read_binary(Examiner *examiner, Arena *arena, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Source content;
    Binary binary;
    if (!binary_buffer_source(examiner->binary_buffer, examiner->file->size, &content, err) ||
        !binary_read(&scratch, content, &binary, err))
        return false;
    if (binary.kind != BINARY_FOREIGN)
        examiner->file->binary = binary_copy(arena, &binary);
    return true;
}

bool examiner_finish(Examiner *examiner, Arena *arena, Err *err) {
    Scanned *file = examiner->file;
    file->blake2b = blake2b_finish(&examiner->blake2b);
    if (!examiner->has_sha256)
        file->sha256 = sha256_finish(&examiner->sha256);
    if (examiner->keep)
        file->content = (Str){str_copy(arena, buf_str(&examiner->content)), examiner->content.len};
    bool is_whole = file->size > 0 && examiner->seen == file->size;
    return !examiner->binary_buffer || !is_whole || read_binary(examiner, arena, err);
}

void examiner_free(Examiner *examiner) {
    sha256_free(&examiner->sha256);
    buf_free(&examiner->content);
}

static bool examine(void *examiner, Str bytes, Err *err) {
    return examiner_add(examiner, bytes, err);
}

bool scan_whole(Arena *arena, Source content, BinaryBuffer *binary_buffer, Scanned *file,
                Err *err) {
    AUTO(examiner_free) Examiner examiner = {.has_sha256 = true};
    file->size = content.size;
    return examiner_start(&examiner, file, false, binary_buffer, err) &&
           source_copy(content, (Sink){examine, &examiner}, err) &&
           examiner_finish(&examiner, arena, err);
}
