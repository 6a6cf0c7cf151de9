#include "builder/image/gzip_writer.h"

#include "core/os/thread.h"

#include <stdlib.h>
#include <zlib.h>

#define BLOCK_BYTES MIB
/* Several for each core, since some blocks take longer than others. */
#define BLOCKS_PER_CORE 8
#define BLOCKS_MAX 64
/* On CUDA's libraries, later levels take twice as long for a few percent. */
#define LEVEL 3

void gzip_writer_free(GzipWriter *writer) {
    for (size_t i = 0; i < writer->count; i++) {
        buf_free(&writer->blocks[i].plain);
        buf_free(&writer->blocks[i].packed);
    }
    free(writer->blocks);
    *writer = (GzipWriter){0};
}

/* Each ends on a whole byte and is not the last, so that they can be joined. */
static bool pack_block(void *self, size_t index, Err *err) {
    GzipBlock *block = &((GzipWriter *)self)->blocks[index];
    z_stream stream = {.next_in = (Bytef *)block->plain.ptr, .avail_in = (uInt)block->plain.len};
    if (deflateInit2(&stream, LEVEL, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) !=
        Z_OK)
        return err_set(err, ERR_OTHER, "zlib could not start");
    block->packed.len = 0;
    stream.avail_out = (uInt)(deflateBound(&stream, stream.avail_in) + KIB);
    stream.next_out = (Bytef *)buf_extend(&block->packed, stream.avail_out);
    int result = deflate(&stream, Z_SYNC_FLUSH);
    block->packed.len -= stream.avail_out;
    deflateEnd(&stream);
    block->crc = (uint32_t)crc32(0, (const Bytef *)block->plain.ptr, (uInt)block->plain.len);
    return (result == Z_OK && stream.avail_in == 0) || err_set(err, ERR_OTHER, "zlib failed");
}

static bool flush(GzipWriter *writer, Err *err) {
    if (!os_parallel(writer->filled, os_worker_count(), pack_block, writer, err))
        return false;
    for (GzipBlock *block = writer->blocks; block < writer->blocks + writer->filled; block++) {
        if (!writer->out.write(writer->out.self, buf_str(&block->packed), err))
            return false;
        writer->crc = (uint32_t)crc32_combine(writer->crc, block->crc, (z_off_t)block->plain.len);
        writer->size += block->plain.len;
        block->plain.len = 0;
    }
    writer->filled = 0;
    return true;
}

/* RFC 1952: deflate, with no name and no time, from an unknown system. */
static bool start(GzipWriter *writer, Err *err) {
    if (writer->blocks)
        return true;
    writer->count = MIN(os_worker_count() * BLOCKS_PER_CORE, BLOCKS_MAX);
    writer->blocks = memory_check(calloc(writer->count, sizeof *writer->blocks));
    return writer->out.write(writer->out.self, STR("\x1f\x8b\x08\0\0\0\0\0\0\xff"), err);
}

bool gzip_write(GzipWriter *writer, Str bytes, Err *err) {
    if (!start(writer, err))
        return false;
    while (bytes.len > 0) {
        Buf *plain = &writer->blocks[writer->filled].plain;
        Str part = str_head(bytes, BLOCK_BYTES - plain->len);
        buf_add(plain, part);
        bytes = str_skip(bytes, part.len);
        writer->filled += plain->len == BLOCK_BYTES;
        if (writer->filled == writer->count && !flush(writer, err))
            return false;
    }
    return true;
}

bool gzip_finish(GzipWriter *writer, Err *err) {
    AUTO(buf_free) Buf end = {0};
    if (!start(writer, err))
        return false;
    writer->filled += writer->blocks[writer->filled].plain.len > 0;
    if (!flush(writer, err))
        return false;
    buf_add(&end, STR("\x03\0")); /* an empty last block */
    buf_add_le(&end, writer->crc, 4);
    buf_add_le(&end, writer->size & UINT32_MAX, 4);
    return writer->out.write(writer->out.self, buf_str(&end), err);
}
