#include "builder/archive/binary_buffer.h"

bool binary_buffer_write(BinaryBuffer *binary_buffer, uint64_t size, uint64_t offset, Str bytes,
                         Err *err) {
    bytes = str_head(bytes, size - MIN(offset, size));
    if (bytes.len == 0)
        return true;
    if (size <= BINARY_BUFFER_MEMORY) {
        if (!binary_buffer->memory)
            binary_buffer->memory = ARENA_NEW(binary_buffer->arena, char, BINARY_BUFFER_MEMORY);
        memcpy(binary_buffer->memory + offset, bytes.ptr, bytes.len);
        return true;
    }
    if (!binary_buffer->file) {
        binary_buffer->file = os_file_new(binary_buffer->arena);
        if (!os_file_open_scratch(binary_buffer->file, binary_buffer->folder, err))
            return false;
    }
    return os_file_write_at(binary_buffer->file, offset, bytes, err);
}

bool binary_buffer_source(BinaryBuffer *binary_buffer, uint64_t size, Source *out, Err *err) {
    Source whole;
    if (size > BINARY_BUFFER_MEMORY)
        return os_file_source(binary_buffer->file, &whole, err) &&
               source_slice(whole, 0, size, out, err);
    binary_buffer->held = (Str){binary_buffer->memory, size};
    *out = source_over(&binary_buffer->held);
    return true;
}
