#include "builder/assemble/writer.h"

#include "core/base/limits.h"
#include "core/bundle/framing.h"
#include "core/bundle/head.h"
#include "core/hash/blake2b.h"
#include "core/os/progress.h"
#include "core/os/room.h"

#include <zstd.h>

#define FRAME_BYTES (8 * MIB)
#define USUAL_LEVEL 9
#define LONG_WINDOW_LOG 26
#define SAMPLES 4
#define SAMPLE_BYTES (16 * KIB)
/* Weights shrink by a fifth at most, which is not worth minutes of compressing. */
#define SHRUNK_PERCENT_MAX 75
/* What goes into one frame: a tar header, a range of a member, and padding. Each member starts a
 * frame, so that damage can be named and no two packages share one. */
typedef struct {
    const NewMember *member;
    Str header;
    uint64_t offset, size;
    size_t zeros;
    Frame frame;
    bool is_compressed;
    uint64_t spooled_at; /* where a compressed frame waits */
} Piece;

typedef struct {
    Arena *arena;
    Manifest *manifest;
    VEC(Piece) pieces;
    uint64_t content_size, compressed_size;
    OsFile *spool;
    atomic_uint_least64_t spooled;
    RandomWriter out;
    uint64_t head_size;
    Progress progress;
} BundleWriter;

static void add_piece(BundleWriter *writer, Piece piece) {
    piece.frame.content_size = piece.header.len + piece.size + piece.zeros;
    piece.frame.size = raw_frame_size(piece.frame.content_size);
    writer->content_size += piece.frame.content_size;
    writer->compressed_size += piece.member->level ? piece.frame.content_size : 0;
    VEC_PUSH(writer->arena, &writer->pieces, piece);
}

static bool add_member(BundleWriter *writer, const NewMember *member, Err *err) {
    AUTO(buf_free) Buf header = {0};
    uint64_t size = member->content.size;
    tar_add_header(&header, member->path, size, member->executable);
    Member listed = {.path = member->path,
                     .offset = writer->content_size + header.len,
                     .size = size,
                     .executable = member->executable};
    VEC_PUSH(writer->arena, &writer->manifest->members, listed);
    if (listed.offset + size > LIMIT_BUNDLE_BYTES)
        return err_set(err, ERR_INPUT, "the bundle would be larger than the limit of 4 TiB");
    uint64_t offset = 0, room = member->level ? FRAME_CONTENT_MAX - header.len : FRAME_BYTES;
    do {
        Piece piece = {.member = member, .offset = offset, .size = MIN(room, size - offset)};
        if (offset == 0)
            piece.header = (Str){str_copy(writer->arena, buf_str(&header)), header.len};
        offset += piece.size;
        piece.zeros = offset == size ? tar_padding(size) : 0;
        add_piece(writer, piece);
    } while (offset < size);
    return true;
}

static bool open_piece(Arena *arena, const Piece *piece, Source *out, Err *err) {
    *out = piece->member->content;
    return (!piece->member->file || os_open_source(arena, piece->member->file, out, err)) &&
           source_slice(*out, piece->offset, piece->size, out, err);
}

static bool decide_compression(Piece *piece, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Source source;
    size_t shrunk = 0, room = ZSTD_compressBound(SAMPLE_BYTES);
    piece->is_compressed = piece->member->compress;
    if (!piece->member->is_data || piece->size < SAMPLES * SAMPLE_BYTES)
        return true;
    if (!open_piece(&scratch, piece, &source, err))
        return false;
    for (size_t i = 0; i < SAMPLES; i++) {
        Str sample;
        if (!source_load(&scratch, source, source.size / SAMPLES * i, SAMPLE_BYTES, &sample, err))
            return false;
        shrunk += ZSTD_compress(ARENA_NEW(&scratch, char, room), room, sample.ptr, sample.len, 1);
    }
    piece->is_compressed = shrunk * 100 <= SAMPLES * SAMPLE_BYTES * SHRUNK_PERCENT_MAX;
    return true;
}

static bool copy_piece(const Piece *piece, Sink sink, Err *err) {
    static const char zeros[2 * TAR_BLOCK];
    AUTO(arena_free) Arena scratch = {0};
    Source source;
    return open_piece(&scratch, piece, &source, err) && sink.write(sink.self, piece->header, err) &&
           source_copy(source, sink, err) && sink.write(sink.self, (Str){zeros, piece->zeros}, err);
}

typedef struct {
    ZSTD_CCtx *self;
    Buf stored;
    Progress *progress;
} Compressor;

static void compressor_free(Compressor *compressor) {
    ZSTD_freeCCtx(compressor->self);
    buf_free(&compressor->stored);
}

static bool squeeze(Compressor *compressor, Str bytes, ZSTD_EndDirective step, Err *err) {
    ZSTD_inBuffer in = {bytes.ptr, bytes.len, 0};
    for (size_t left = 1; step == ZSTD_e_end ? left > 0 : in.pos < in.size;) {
        ZSTD_outBuffer out = {buf_extend(&compressor->stored, MIB), MIB, 0};
        left = ZSTD_compressStream2(compressor->self, &out, &in, step);
        compressor->stored.len -= out.size - out.pos;
        if (ZSTD_isError(left))
            return err_set(err, ERR_OTHER, "zstd failed: %s", ZSTD_getErrorName(left));
    }
    progress_add(compressor->progress, bytes.len);
    return true;
}

static bool squeeze_more(void *compressor, Str bytes, Err *err) {
    return squeeze(compressor, bytes, ZSTD_e_continue, err);
}

static bool compress_piece(void *self, size_t index, Err *err) {
    BundleWriter *writer = self;
    Piece *piece = &writer->pieces.items[index];
    int level = piece->member->level;
    if (!decide_compression(piece, err))
        return false;
    if (!piece->is_compressed)
        return true;
    AUTO(compressor_free)
    Compressor compressor = {.self = memory_check(ZSTD_createCCtx()),
                             .progress = level ? &writer->progress : NULL};
    ZSTD_CCtx_setParameter(compressor.self, ZSTD_c_compressionLevel, level ? level : USUAL_LEVEL);
    ZSTD_CCtx_setParameter(compressor.self, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setPledgedSrcSize(compressor.self, piece->frame.content_size);
    if (level) {
        ZSTD_CCtx_setParameter(compressor.self, ZSTD_c_enableLongDistanceMatching, 1);
        ZSTD_CCtx_setParameter(compressor.self, ZSTD_c_windowLog, LONG_WINDOW_LOG);
    }
    if (!copy_piece(piece, (Sink){squeeze_more, &compressor}, err) ||
        !squeeze(&compressor, STR(""), ZSTD_e_end, err))
        return false;
    Str stored = buf_str(&compressor.stored);
    piece->frame.size = stored.len;
    piece->frame.blake2b = blake2b_of(stored);
    piece->spooled_at = atomic_fetch_add(&writer->spooled, stored.len);
    return os_file_write_at(writer->spool, piece->spooled_at, stored, err);
}

typedef struct {
    Blake2b hash;
    WriteCursor write_cursor;
    uint64_t at, content_size;
    Buf stored;
} RawFrame;

static void raw_frame_free(RawFrame *raw) { buf_free(&raw->stored); }

static bool write_raw(void *self, Str bytes, Err *err) {
    RawFrame *raw = self;
    raw_frame_continue(&raw->stored, bytes, raw->at, raw->content_size);
    raw->at += bytes.len;
    Str stored = buf_str(&raw->stored);
    raw->stored.len = 0;
    blake2b_add(&raw->hash, stored);
    return write_cursor_write(&raw->write_cursor, stored, err);
}

static bool write_frame(void *self, size_t index, Err *err) {
    BundleWriter *writer = self;
    const Piece *piece = &writer->pieces.items[index];
    Frame *frame = &writer->manifest->frames.items[index];
    AUTO(raw_frame_free)
    RawFrame raw = {
        .write_cursor = {writer->out, writer->head_size + frame->offset, &writer->progress},
        .content_size = frame->content_size};
    Source spooled;
    if (piece->is_compressed)
        return os_file_source(writer->spool, &spooled, err) &&
               source_slice(spooled, piece->spooled_at, frame->size, &spooled, err) &&
               source_copy(spooled, write_cursor_sink(&raw.write_cursor), err);
    blake2b_start(&raw.hash);
    raw_frame_start(&raw.stored, frame->content_size);
    if (!copy_piece(piece, (Sink){write_raw, &raw}, err))
        return false;
    frame->blake2b = blake2b_finish(&raw.hash);
    return true;
}

static bool render_head(const Manifest *manifest, const SecretKey *key, Buf *out, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Head head = {.manifest = json_render(&scratch, manifest_to_json(manifest), JSON_ONE_LINE),
                 .signature_count = 1};
    if (head.manifest.len > LIMIT_MANIFEST_BYTES)
        return err_set(err, ERR_INPUT, "the manifest would be larger than the limit of 64 MiB");
    head.signatures[0] = signature_make(key, head.manifest);
    out->len = 0;
    head_write(out, &head);
    return true;
}

bool bundle_check_room(const char *folder, uint64_t bytes, const char *what, Err *err) {
    return !folder || room_check(folder, bytes, what, err) ||
           err_hint(err, "free some space, or write the bundle to another disk with -o");
}

bool bundle_write(Arena *arena, const BuilderContext *context, Manifest *manifest,
                  const NewMembers *members, const SecretKey *key, BundleOutput out, Err *err) {
    static const NewMember archive_end = {.compress = true};
    AUTO(os_file_close) OsFile spool = {0};
    AUTO(buf_free) Buf head = {0};
    BundleWriter writer = {
        .arena = arena, .manifest = manifest, .spool = &spool, .out = out.writer};
    for (size_t i = 0; i < members->len; i++)
        if (!add_member(&writer, &members->items[i], err))
            return false;
    add_piece(&writer, (Piece){.member = &archive_end, .zeros = (size_t)2 * TAR_BLOCK});
    manifest->has_frame_checksums = true;
    progress_start(&writer.progress, context->console, N_("Compressing"), writer.compressed_size);
    if (!os_file_open_scratch(&spool, context->scratch_folder, err) ||
        !os_parallel(writer.pieces.len, os_worker_count(), compress_piece, &writer, err))
        return false;
    progress_finish(&writer.progress);
    for (size_t i = 0; i < writer.pieces.len; i++)
        manifest_add_frame(arena, manifest, writer.pieces.items[i].frame);
    /* Hashes have a fixed length, so a head with blank ones tells where the frames start. */
    if (!render_head(manifest, key, &head, err))
        return false;
    writer.head_size = head.len;
    if (!bundle_check_room(out.folder, head.len + manifest_stored_size(manifest), N_("the bundle"),
                           err))
        return false;
    progress_start(&writer.progress, context->console, N_("Writing"),
                   manifest_stored_size(manifest));
    if (!os_parallel(writer.pieces.len, os_worker_count(), write_frame, &writer, err))
        return false;
    progress_finish(&writer.progress);
    return render_head(manifest, key, &head, err) &&
           out.writer.write_at(out.writer.self, 0, buf_str(&head), err);
}
