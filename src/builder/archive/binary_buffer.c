#include "builder/archive/binary_buffer.h"

bool stash_write(Stash *stash, uint64_t size, uint64_t offset, Str bytes, Err *err) {
    bytes = str_head(bytes, size - MIN(offset, size));
    if (bytes.len == 0)
        return true;
    if (size <= STASH_MEMORY) {
        if (!stash->memory)
            stash->memory = ARENA_NEW(stash->arena, char, STASH_MEMORY);
        memcpy(stash->memory + offset, bytes.ptr, bytes.len);
        return true;
    }
    if (!stash->file) {
        stash->file = os_file_new(stash->arena);
        if (!os_file_open_scratch(stash->file, stash->folder, err))
            return false;
    }
    return os_file_write_at(stash->file, offset, bytes, err);
}

bool stash_source(Stash *stash, uint64_t size, Source *out, Err *err) {
    Source whole;
    if (size > STASH_MEMORY)
        return os_file_source(stash->file, &whole, err) && source_slice(whole, 0, size, out, err);
    stash->held = (Str){stash->memory, size};
    *out = source_over(&stash->held);
    return true;
}
