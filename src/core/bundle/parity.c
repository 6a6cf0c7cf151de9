/* The bundle is cut into rows, and a stripe has one block of each. So a long run of damage costs
 * each stripe only a few blocks. */
#include "core/bundle/parity.h"

#include "core/base/limits.h"
#include "core/base/reader.h"
#include "core/hash/blake2b.h"
#include "core/os/process.h"

#include <isa-l/erasure_code.h>

#define FORMAT 1
#define HEADER_BYTES (sizeof PARITY_MAGIC - 1 + 8 * 8 + 2 * sizeof(Digest))
#define BLOCK_BYTES_MAX (256 * KIB)
/* The time goes with the parity rows, so a higher percentage gets fewer data rows instead. */
#define DATA_ROWS_MAX 100
#define PARITY_ROWS_MAX 10
#define ROWS_MAX (DATA_ROWS_MAX + PARITY_ROWS_MAX)
#define THREADS_MAX 4 /* each holds a stripe */

typedef unsigned char Byte;

typedef struct {
    const Parity *parity;
    Byte matrix[ROWS_MAX * DATA_ROWS_MAX];
    Source bundle;
    RandomWriter out;
    const Sources *copies;
    Overlay *overlay;
    Progress progress;
} Coder;

static size_t rows_of(const Parity *parity) { return parity->data_rows + parity->parity_rows; }

/* The hash of each block, the hash of those, and the parity blocks. */
static uint64_t record_bytes(const Parity *parity) {
    return (rows_of(parity) + 1) * sizeof(Digest) + parity->parity_rows * parity->block_bytes;
}

static uint64_t block_offset(const Parity *parity, size_t stripe, size_t row) {
    return (row * parity->stripes + stripe) * parity->block_bytes;
}

/* How much of a block lies within the bundle. The rest counts as zeros. */
static size_t block_length(const Parity *parity, uint64_t offset) {
    return MIN(parity->block_bytes, parity->size - MIN(offset, parity->size));
}

static Str block_text(const Parity *parity, const Byte *block) {
    return (Str){(const char *)block, parity->block_bytes};
}

static void allocate_blocks(Arena *arena, const Parity *parity, Byte **blocks) {
    for (size_t row = 0; row < ROWS_MAX; row++)
        blocks[row] = ARENA_NEW(arena, Byte, row < rows_of(parity) ? parity->block_bytes : 0);
}

/* Each of `count` rows of coefficients makes one block of `to` from all of `from`. */
static void combine(Arena *arena, const Parity *parity, Byte *coefficients, size_t count,
                    Byte **from, Byte **to) {
    Byte *tables = ARENA_NEW(arena, Byte, 32 * parity->data_rows * count);
    ec_init_tables((int)parity->data_rows, (int)count, coefficients, tables);
    for (size_t row = 0; row < count; row++)
        memset(to[row], 0, parity->block_bytes);
    for (size_t column = 0; column < parity->data_rows; column++)
        ec_encode_data_update((int)parity->block_bytes, (int)parity->data_rows, (int)count,
                              (int)column, tables, from[column], to);
}

static bool write_stripe(void *self, size_t stripe, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(buf_free) Buf record = {0};
    Coder *coder = self;
    const Parity *parity = coder->parity;
    size_t data_rows = parity->data_rows;
    Byte *blocks[ROWS_MAX] = {0};
    allocate_blocks(&scratch, parity, blocks);
    for (size_t row = 0; row < data_rows; row++) {
        uint64_t offset = block_offset(parity, stripe, row);
        size_t length = block_length(parity, offset);
        if (length > 0 && !source_read(coder->bundle, offset, blocks[row], length, err))
            return false;
        progress_add(&coder->progress, length);
    }
    combine(&scratch, parity, coder->matrix + data_rows * data_rows, parity->parity_rows, blocks,
            blocks + data_rows);
    for (size_t row = 0; row <= rows_of(parity); row++) {
        Digest hash =
            blake2b_of(row < rows_of(parity) ? block_text(parity, blocks[row]) : buf_str(&record));
        buf_add(&record, (Str){(const char *)hash.bytes, sizeof hash});
    }
    for (size_t row = data_rows; row < rows_of(parity); row++)
        buf_add(&record, block_text(parity, blocks[row]));
    return coder->out.write_at(coder->out.self, HEADER_BYTES + stripe * record.len,
                               buf_str(&record), err);
}

static void add_header(Buf *out, const Parity *parity) {
    const uint64_t numbers[] = {FORMAT,
                                parity->percent,
                                parity->size,
                                parity->volume_bytes,
                                parity->data_rows,
                                parity->parity_rows,
                                parity->block_bytes,
                                parity->stripes};
    buf_add_text(out, PARITY_MAGIC);
    for (size_t i = 0; i < COUNT(numbers); i++)
        buf_add_le(out, numbers[i], 8);
    buf_add(out, (Str){(const char *)parity->head_blake2b.bytes, sizeof(Digest)});
    Digest hash = blake2b_of(buf_str(out));
    buf_add(out, (Str){(const char *)hash.bytes, sizeof hash});
}

static bool run_stripes(Coder *coder, OsTask *task, Console *console, const char *verb, Err *err) {
    const Parity *parity = coder->parity;
    gf_gen_cauchy1_matrix(coder->matrix, (int)rows_of(parity), (int)parity->data_rows);
    progress_start(&coder->progress, console, verb, parity->size);
    if (!os_parallel(parity->stripes, MIN(os_worker_count(), THREADS_MAX), task, coder, err))
        return false;
    progress_finish(&coder->progress);
    return true;
}

static uint64_t divided_up(uint64_t total, uint64_t part) { return (total + part - 1) / part; }

bool parity_write(Parity *parity, Source bundle, RandomWriter out, Console *console, Err *err) {
    AUTO(buf_free) Buf header = {0};
    Coder coder = {.parity = parity, .bundle = bundle, .out = out};
    parity->size = bundle.size;
    parity->parity_rows = MIN(parity->percent, PARITY_ROWS_MAX);
    parity->data_rows = 100 * parity->parity_rows / parity->percent;
    parity->stripes = divided_up(bundle.size, parity->data_rows * BLOCK_BYTES_MAX);
    parity->block_bytes = divided_up(bundle.size, parity->data_rows * parity->stripes);
    add_header(&header, parity);
    return run_stripes(&coder, write_stripe, console, N_("Computing parity for"), err) &&
           out.write_at(out.self, 0, buf_str(&header), err) &&
           out.write_at(out.self, HEADER_BYTES + parity->stripes * record_bytes(parity),
                        buf_str(&header), err);
}

static bool read_header(Parity *parity, uint64_t offset) {
    AUTO(buf_free) Buf rebuilt = {0};
    char bytes[HEADER_BYTES];
    Err unreadable;
    if (!source_read(parity->file, offset, bytes, sizeof bytes, &unreadable))
        return false;
    Reader reader = reader_over(str_skip((Str){bytes, sizeof bytes}, sizeof PARITY_MAGIC - 1 + 8));
    uint64_t *numbers[] = {&parity->percent,   &parity->size,        &parity->volume_bytes,
                           &parity->data_rows, &parity->parity_rows, &parity->block_bytes,
                           &parity->stripes};
    for (size_t i = 0; i < COUNT(numbers); i++)
        *numbers[i] = reader_le(&reader, 8);
    reader_copy(&reader, parity->head_blake2b.bytes, sizeof(Digest));
    add_header(&rebuilt, parity);
    return str_equal(buf_str(&rebuilt), (Str){bytes, sizeof bytes}) &&
           parity->percent - 1 < PARITY_PERCENT_MAX && parity->data_rows - 1 < DATA_ROWS_MAX &&
           parity->parity_rows - 1 < PARITY_ROWS_MAX && parity->block_bytes - 1 < BLOCK_BYTES_MAX &&
           parity->size - 1 < LIMIT_BUNDLE_BYTES + GIB &&
           parity->stripes == divided_up(parity->size, parity->data_rows * BLOCK_BYTES_MAX) &&
           parity->volume_bytes <= LIMIT_BUNDLE_BYTES;
}

bool parity_open(Arena *arena, const char *path, Parity *out, Err *err) {
    *out = (Parity){0};
    if (!os_open_source(arena, path, &out->file, err))
        return false;
    if (read_header(out, 0) || read_header(out, out->file.size - MIN(out->file.size, HEADER_BYTES)))
        return true;
    err_set(err, ERR_INTEGRITY,
            "%s is damaged at both ends, or is not a parity file that this gapcrate can read",
            path);
    return err_hint(err, "copy the file again");
}

/* What cannot be read, as from a bad sector, is only a bad block. */
static bool holds_block(const Parity *parity, Source source, uint64_t offset, size_t length,
                        Digest hash, Byte *block) {
    Err unreadable;
    memset(block, 0, parity->block_bytes);
    return (length == 0 || source_read(source, offset, block, length, &unreadable)) &&
           digest_equal(blake2b_of(block_text(parity, block)), hash);
}

typedef enum { BLOCK_IN_PLACE, BLOCK_ELSEWHERE, BLOCK_LOST } BlockState;

/* Where bytes have dropped out of a copy or crept in, those after them count from its end. */
static BlockState find_block(const Coder *coder, uint64_t offset, Digest hash, Byte *block) {
    const Parity *parity = coder->parity;
    size_t length = block_length(parity, offset);
    for (size_t i = 0; i <= coder->copies->len; i++) {
        Source source = i == 0 ? coder->overlay->base : coder->copies->items[i - 1];
        bool is_in_place = holds_block(parity, source, offset, length, hash, block);
        if (!is_in_place && (source.size == parity->size || offset + source.size < parity->size ||
                             !holds_block(parity, source, offset + source.size - parity->size,
                                          length, hash, block)))
            continue;
        if (i > 0)
            return BLOCK_ELSEWHERE;
        coder->overlay->recognised += length;
        coder->overlay->is_shifted |= !is_in_place;
        return is_in_place ? BLOCK_IN_PLACE : BLOCK_ELSEWHERE;
    }
    return BLOCK_LOST;
}

/* Leaves them as they are if too many are lost. */
static void decode(Arena *arena, const Coder *coder, const BlockState *states, Byte **blocks) {
    size_t data_rows = coder->parity->data_rows, kept = 0, lost = 0;
    Byte *square = ARENA_NEW(arena, Byte, data_rows * data_rows),
         *inverse = ARENA_NEW(arena, Byte, data_rows * data_rows);
    Byte *from[DATA_ROWS_MAX], *to[DATA_ROWS_MAX];
    for (size_t row = 0; row < rows_of(coder->parity) && kept < data_rows; row++) {
        if (states[row] == BLOCK_LOST)
            continue;
        memcpy(square + kept * data_rows, coder->matrix + row * data_rows, data_rows);
        from[kept++] = blocks[row];
    }
    if (kept < data_rows || gf_invert_matrix(square, inverse, (int)data_rows) != 0)
        return;
    for (size_t row = 0; row < data_rows; row++) {
        if (states[row] != BLOCK_LOST)
            continue;
        memcpy(square + lost * data_rows, inverse + row * data_rows, data_rows);
        to[lost++] = blocks[row];
    }
    combine(arena, coder->parity, square, lost, from, to);
}

static bool repair_stripe(void *self, size_t stripe, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Coder *coder = self;
    const Parity *parity = coder->parity;
    size_t rows = rows_of(parity), data_rows = parity->data_rows;
    uint64_t record = HEADER_BYTES + stripe * record_bytes(parity);
    Digest hashes[ROWS_MAX + 1];
    BlockState states[ROWS_MAX] = {0};
    Byte *blocks[ROWS_MAX] = {0};
    bool has_lost = false;
    if (!source_read(parity->file, record, hashes, (rows + 1) * sizeof(Digest), err) ||
        !digest_equal(blake2b_of((Str){(const char *)hashes, rows * sizeof(Digest)}), hashes[rows]))
        return os_keep_going(err);
    allocate_blocks(&scratch, parity, blocks);
    for (size_t row = 0; row < data_rows; row++) {
        states[row] =
            find_block(coder, block_offset(parity, stripe, row), hashes[row], blocks[row]);
        has_lost |= states[row] == BLOCK_LOST;
        progress_add(&coder->progress, block_length(parity, block_offset(parity, stripe, row)));
    }
    for (size_t row = data_rows; has_lost && row < rows; row++) {
        uint64_t at =
            record + (rows + 1) * sizeof(Digest) + (row - data_rows) * parity->block_bytes;
        states[row] =
            holds_block(parity, parity->file, at, parity->block_bytes, hashes[row], blocks[row])
                ? BLOCK_IN_PLACE
                : BLOCK_LOST;
    }
    if (has_lost)
        decode(&scratch, coder, states, blocks);
    for (size_t row = 0; row < data_rows; row++) {
        uint64_t offset = block_offset(parity, stripe, row);
        Str block = block_text(parity, blocks[row]);
        if (states[row] != BLOCK_IN_PLACE && digest_equal(blake2b_of(block), hashes[row]) &&
            !overlay_patch(coder->overlay, offset, str_head(block, block_length(parity, offset)),
                           err))
            return false;
    }
    return os_keep_going(err);
}

bool parity_repair(const Parity *parity, const Sources *copies, Overlay *overlay, Console *console,
                   Err *err) {
    Coder coder = {.parity = parity, .copies = copies, .overlay = overlay};
    return run_stripes(&coder, repair_stripe, console, N_("Comparing with the parity"), err);
}
