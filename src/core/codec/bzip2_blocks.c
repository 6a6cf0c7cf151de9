/* A block starts with 48 fixed bits at any bit offset, and depends on no other. Each is cut out and
 * given to libbz2 as a stream of its own. Finding those bits takes a fiftieth of the time of
 * decoding, so no plan records them. They can also occur by chance: a block that then fails is
 * tried again, up to the next mark. */
#include "core/codec/bzip2_blocks.h"

#include "core/os/process.h"
#include "core/os/thread.h"

#include <bzlib.h>
#include <stdatomic.h>
#include <stdlib.h>

#define BLOCK_MARK UINT64_C(0x314159265359)
#define END_MARK UINT64_C(0x177245385090)
#define MARK_BITS 48
#define CRC_BITS 32
#define HEADER_BITS 32
/* 900,000 symbols of at most 20 bits, and the tables. */
#define BLOCK_BITS_MAX (8 * 3 * MIB)
/* Long runs make a block up to 46 MB. What is past this is decoded when its turn comes. */
#define OUTPUT_BYTES (2 * MIB)
#define BATCH_MAX 16
/* libbz2 asks for four bytes for each byte of a block. */
#define TABLE_BYTES (4 * MIB)

/* A block, or the end of a stream. Places are in bits of `pending`. */
typedef struct {
    uint64_t start, end;
    char level;
    bool is_end;
    uint32_t crc;
    Buf stream, output;
    bz_stream bz;
    int result;
    bool is_running;
} Bzip2Part;

/* Undoing the sort reads this at random, so it is worth huge pages, and is kept for the next block.
 */
typedef struct {
    _Atomic(void *) memory;
    atomic_bool is_taken;
} Bzip2Table;

struct Bzip2Blocks {
    Buf pending;
    uint64_t at, searched; /* the next mark or header, and where the mark after it may first be */
    char level;            /* zero before a header */
    uint32_t crc;          /* of the stream's blocks so far */
    bool has_stream, has_failed;
    Bzip2Part parts[BATCH_MAX];
    size_t count, turn;
    bool is_decoded, is_given;
    Bzip2Table tables[BATCH_MAX];
};

Bzip2Blocks *bzip2_blocks_new(void) { return memory_check(calloc(1, sizeof(Bzip2Blocks))); }

static void *allocate(void *self, int count, int size) {
    Bzip2Table *table = ((Bzip2Blocks *)self)->tables;
    size_t bytes = (size_t)count * (size_t)size;
    if (bytes < MIB || bytes > TABLE_BYTES)
        return malloc(bytes);
    while (atomic_exchange(&table->is_taken, true)) /* each part has one at most */
        table++;
    if (!table->memory)
        table->memory = os_huge_new(TABLE_BYTES);
    return table->memory;
}

static void release(void *self, void *memory) {
    Bzip2Table *tables = ((Bzip2Blocks *)self)->tables;
    for (Bzip2Table *table = tables; table < tables + BATCH_MAX; table++) {
        if (table->memory == memory) {
            table->is_taken = false;
            return;
        }
    }
    free(memory);
}

static void stop(Bzip2Part *part) {
    if (part->is_running)
        BZ2_bzDecompressEnd(&part->bz);
    part->is_running = false;
}

void bzip2_blocks_free(Bzip2Blocks *blocks) {
    for (size_t i = 0; i < BATCH_MAX; i++) {
        stop(&blocks->parts[i]);
        buf_free(&blocks->parts[i].stream);
        buf_free(&blocks->parts[i].output);
    }
    for (size_t i = 0; i < BATCH_MAX; i++)
        free(blocks->tables[i].memory);
    buf_free(&blocks->pending);
    free(blocks);
}

static uint64_t bits_at(const Buf *bytes, uint64_t at, size_t count) {
    uint64_t value = 0;
    for (uint64_t bit = at; bit < at + count; bit++)
        value = value << 1 | ((unsigned char)bytes->ptr[bit / 8] >> (7 - bit % 8) & 1);
    return value;
}

/* Moves `*from` to the next mark, or else as far as there is surely none. */
static bool find_mark(const Buf *bytes, uint64_t *from) {
    uint64_t window = 0;
    bool is_in_mark[256] = {0}; /* the byte before the last, at any shift */
    for (unsigned shift = 1; shift <= 8; shift++)
        is_in_mark[BLOCK_MARK >> shift & 255] = is_in_mark[END_MARK >> shift & 255] = true;
    for (size_t i = *from / 8; i < bytes->len; i++) {
        window = window << 8 | (unsigned char)bytes->ptr[i];
        for (unsigned shift = is_in_mark[window >> 8 & 255] ? 8 : 0; shift-- > 0;) {
            uint64_t found = window >> shift & ((UINT64_C(1) << MARK_BITS) - 1),
                     end = 8 * (i + 1) - shift;
            if ((found == BLOCK_MARK || found == END_MARK) && end >= *from + MARK_BITS) {
                *from = end - MARK_BITS;
                return true;
            }
        }
    }
    *from = MAX(*from + MARK_BITS, 8 * bytes->len) - MARK_BITS;
    return false;
}

/* A tar that writes to a pipe pads its output with zeros. */
static void drop_padding(Buf *pending) {
    size_t count = 0;
    while (count < pending->len && pending->ptr[count] == 0)
        count++;
    buf_drop_front(pending, count);
}

static BlocksResult find_part(Bzip2Blocks *blocks) {
    const Buf *bytes = &blocks->pending;
    if (blocks->has_stream && !blocks->level && blocks->at == 0)
        drop_padding(&blocks->pending);
    if (blocks->at + (blocks->level ? 0 : HEADER_BITS) + MARK_BITS + CRC_BITS > 8 * bytes->len)
        return BLOCKS_WANT_INPUT;
    if (!blocks->level) {
        Str header = str_skip(buf_str(bytes), blocks->at / 8);
        if (!str_eat(&header, "BZh") || !is_one_of(header.ptr[0], "123456789"))
            return BLOCKS_DAMAGED;
        blocks->level = header.ptr[0];
        blocks->at += HEADER_BITS;
    }
    uint64_t mark = bits_at(bytes, blocks->at, MARK_BITS), body = blocks->at + MARK_BITS + CRC_BITS;
    blocks->searched = MAX(blocks->searched, body);
    if ((mark != BLOCK_MARK && mark != END_MARK) || blocks->searched - blocks->at > BLOCK_BITS_MAX)
        return BLOCKS_DAMAGED;
    if (mark == BLOCK_MARK && !find_mark(bytes, &blocks->searched))
        return BLOCKS_WANT_INPUT;
    Bzip2Part *part = &blocks->parts[blocks->count++];
    part->is_end = mark == END_MARK;
    part->level = blocks->level;
    part->crc = (uint32_t)bits_at(bytes, blocks->at + MARK_BITS, CRC_BITS);
    part->start = blocks->at;
    part->end = blocks->at = part->is_end ? (body + 7) / 8 * 8 : blocks->searched;
    blocks->level = (char)(part->is_end ? 0 : blocks->level);
    return BLOCKS_OUTPUT;
}

static void put_bits(Buf *out, uint64_t *at, uint64_t value, size_t count) {
    for (size_t i = count; i-- > 0; (*at)++) {
        if (*at % 8 == 0)
            buf_add_char(out, 0);
        out->ptr[*at / 8] =
            (char)((unsigned char)out->ptr[*at / 8] | (value >> i & 1) << (7 - *at % 8));
    }
}

static void make_stream(const Buf *pending, Bzip2Part *part) {
    const unsigned char *from = (const unsigned char *)pending->ptr + part->start / 8;
    size_t whole = (part->end - part->start) / 8, rest = (part->end - part->start) % 8;
    part->stream.len = 0;
    buf_format(&part->stream, "BZh%c", part->level);
    char *to = buf_extend(&part->stream, whole);
    for (size_t i = 0; i < whole; i++) /* a mark follows, so there is always a next byte */
        to[i] = (char)((from[i] << 8 | from[i + 1]) >> (8 - part->start % 8));
    uint64_t at = 8 * part->stream.len;
    put_bits(&part->stream, &at, bits_at(pending, part->end - rest, rest), rest);
    put_bits(&part->stream, &at, END_MARK, MARK_BITS);
    put_bits(&part->stream, &at, part->crc, CRC_BITS);
}

static void decode_more(Bzip2Part *part) {
    part->output.len = 0;
    part->bz.next_out = buf_extend(&part->output, OUTPUT_BYTES);
    part->bz.avail_out = OUTPUT_BYTES;
    part->result = BZ2_bzDecompress(&part->bz);
    part->output.len -= part->bz.avail_out;
    if (part->result == BZ_OK && part->bz.avail_out > 0)
        part->result = BZ_UNEXPECTED_EOF;
    if (part->result != BZ_OK)
        stop(part);
}

static bool start_part(void *self, size_t index, Err *err) {
    Bzip2Blocks *blocks = self;
    Bzip2Part *part = &blocks->parts[index];
    (void)err;
    if (part->is_end)
        return true;
    make_stream(&blocks->pending, part);
    part->bz = (bz_stream){.next_in = part->stream.ptr,
                           .avail_in = (unsigned)part->stream.len,
                           .bzalloc = allocate,
                           .bzfree = release,
                           .opaque = blocks};
    if (BZ2_bzDecompressInit(&part->bz, 0, 0) != BZ_OK)
        memory_check(NULL);
    part->is_running = true;
    decode_more(part);
    return true;
}

static void end_batch(Bzip2Blocks *blocks) {
    for (size_t i = 0; i < blocks->count; i++)
        stop(&blocks->parts[i]);
    uint64_t dropped = blocks->at / 8;
    buf_drop_front(&blocks->pending, dropped);
    blocks->searched = MAX(blocks->searched, blocks->at) - 8 * dropped;
    blocks->at -= 8 * dropped;
    blocks->count = blocks->turn = 0;
    blocks->is_decoded = false;
}

/* BLOCKS_WANT_INPUT means that the batch is used up. */
static BlocksResult give(Bzip2Blocks *blocks, Str *out) {
    for (; blocks->turn < blocks->count; blocks->turn++, blocks->is_given = false) {
        Bzip2Part *part = &blocks->parts[blocks->turn];
        if (part->is_end) {
            if (part->crc != blocks->crc)
                return BLOCKS_DAMAGED;
            blocks->crc = 0;
            blocks->has_stream = true;
            continue;
        }
        if (blocks->is_given && !part->is_running) {
            blocks->crc = (blocks->crc << 1 | blocks->crc >> 31) ^ part->crc;
            continue;
        }
        if (blocks->is_given)
            decode_more(part);
        blocks->has_failed = part->result < 0;
        if (blocks->has_failed && blocks->is_given)
            return BLOCKS_DAMAGED;
        if (blocks->has_failed) {
            blocks->at = part->start;
            blocks->searched = part->end + 1;
            blocks->level = part->level;
            break;
        }
        blocks->is_given = true;
        *out = buf_str(&part->output);
        if (out->len > 0)
            return BLOCKS_OUTPUT;
        return give(blocks, out);
    }
    end_batch(blocks);
    return BLOCKS_WANT_INPUT;
}

static BlocksResult fill_batch(Bzip2Blocks *blocks, Str *input, bool is_last) {
    size_t idle = os_idle_workers(), wanted = idle ? MIN(4 * (idle + 1), BATCH_MAX) : 1;
    BlocksResult found = BLOCKS_OUTPUT;
    while (blocks->count < wanted && found == BLOCKS_OUTPUT) {
        found = find_part(blocks);
        if (found == BLOCKS_WANT_INPUT && input->len > 0) {
            buf_add(&blocks->pending, *input);
            *input = STR("");
            found = BLOCKS_OUTPUT;
        }
    }
    if (found == BLOCKS_WANT_INPUT && !is_last)
        return found;
    if (blocks->count > 0) /* what is wrong further on may come of a false mark */
        return BLOCKS_OUTPUT;
    if (blocks->has_failed)
        return BLOCKS_DAMAGED;
    return found == BLOCKS_WANT_INPUT && blocks->has_stream && blocks->pending.len == 0 &&
                   !blocks->level
               ? BLOCKS_END
               : found;
}

BlocksResult bzip2_blocks_next(Bzip2Blocks *blocks, Str *input, bool is_last, Str *out) {
    for (;;) {
        Err interrupted;
        BlocksResult result = blocks->is_decoded ? give(blocks, out) : BLOCKS_WANT_INPUT;
        if (result != BLOCKS_WANT_INPUT ||
            (result = fill_batch(blocks, input, is_last)) != BLOCKS_OUTPUT)
            return result;
        if (!os_parallel_on_idle(blocks->count, start_part, blocks, &interrupted))
            return BLOCKS_DAMAGED;
        blocks->is_decoded = true;
    }
}
