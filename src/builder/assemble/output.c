#include "builder/assemble/output.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/hash/blake2b.h"
#include "core/os/file_set.h"

#define WRITE_BACK_BYTES (32 * MIB)

static uint64_t room_of(const Output *output) {
    return output->volume_bytes ? output->volume_bytes : UINT64_MAX;
}

static bool reach(Output *output, uint64_t end, Err *err) {
    AUTO(os_unlock) OsMutex *held = os_lock(output->mutex);
    uint64_t needed = (MAX(end, 1) - 1) / room_of(output) + 1;
    if (needed > VOLUMES_MAX) {
        err_set(err, ERR_INPUT, "volumes of %s would be more than the limit of %d",
                size_label(output->volume_bytes).text, VOLUMES_MAX);
        return err_hint(err, "give --split a larger size");
    }
    output->size = MAX(output->size, end);
    for (; output->count < needed; output->count++) {
        const char *path = output->volume_bytes
                               ? volume_path(&output->arena, output->stem, output->count)
                               : output->stem;
        if (!os_temp_open_like(&output->files[output->count], path, output->model, err))
            return false;
    }
    return true;
}

bool output_begin(Output *output, const char *stem, uint64_t volume_bytes, const char *model,
                  Err *err) {
    output->model = model;
    output->stem = str_copy(&output->arena, str_from(stem));
    output->volume_bytes = volume_bytes;
    output->files = ARENA_NEW(&output->arena, OsTemp, VOLUMES_MAX);
    output->mutex = os_mutex_new(&output->arena);
    return reach(output, 0, err);
}

static bool write_at(void *self, uint64_t offset, Str bytes, Err *err) {
    Output *output = self;
    if (!reach(output, offset + bytes.len, err))
        return false;
    while (bytes.len > 0) {
        uint64_t at = offset % room_of(output);
        Str part = str_head(bytes, room_of(output) - at);
        if (!os_file_write_at(&output->files[offset / room_of(output)].file, at, part, err))
            return false;
        if ((at + part.len) / WRITE_BACK_BYTES != at / WRITE_BACK_BYTES)
            os_file_start_sync(&output->files[offset / room_of(output)].file);
        offset += part.len;
        bytes = str_skip(bytes, part.len);
    }
    return true;
}

RandomWriter output_writer(Output *output) { return (RandomWriter){write_at, output}; }

static bool read_at(void *self, uint64_t offset, void *out, size_t count, Err *err) {
    Output *output = self;
    for (size_t done = 0; done < count;) {
        uint64_t at = (offset + done) % room_of(output);
        size_t step = MIN(count - done, room_of(output) - at);
        Source file;
        if (!os_file_source(&output->files[(offset + done) / room_of(output)].file, &file, err) ||
            !source_read(file, at, (char *)out + done, step, err))
            return false;
        done += step;
    }
    return true;
}

Source output_source(Output *output) {
    return (Source){.read_at = read_at, .self = output, .start = 0, .size = output->size};
}

static bool list_hashes(Output *output, Buf *sums, Err *err) {
    for (size_t i = 0; output->volume_bytes && i < output->count; i++) {
        Source file;
        Digest hash;
        if (!os_file_source(&output->files[i].file, &file, err) ||
            !blake2b_of_source(file, &hash, err))
            return false;
        buf_format(sums, "%s  %s\n", digest_hex(hash).text, path_name(output->files[i].final));
    }
    return true;
}

bool output_commit(Output *output, OsTemp *parity, const TextList *obsolete, Err *err) {
    AUTO(buf_free) Buf sums = {0};
    AUTO(os_temp_discard) OsTemp list = {0};
    Arena *arena = &output->arena;
    OsFileSet set = {.name = output->stem, .obsolete = *obsolete};
    if (output->volume_bytes) {
        const char *path = sidecar_path(arena, output->stem, VOLUME_SUMS_ENDING);
        if (!list_hashes(output, &sums, err) ||
            !os_temp_open_like(&list, path, output->model, err) ||
            !os_file_write(&list.file, buf_str(&sums), err))
            return false;
        VEC_PUSH(arena, &set.files, &list);
    }
    if (parity)
        VEC_PUSH(arena, &set.files, parity);
    for (size_t i = output->count; i > 0; i--)
        VEC_PUSH(arena, &set.files, &output->files[i - 1]);
    return os_file_set_commit(&set, err);
}

void output_discard(Output *output) {
    for (size_t i = 0; i < output->count; i++)
        os_temp_discard(&output->files[i]);
    arena_free(&output->arena);
    *output = (Output){0};
}
