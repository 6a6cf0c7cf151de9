#include "core/codec/decoder.h"

#include "core/base/limits.h"
#include "core/base/reader.h"

#include "core/codec/bzip2_blocks.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <stdlib.h>
#include <zstd.h>

#define BUFFER_BYTES (128 * KIB)
#define ZIP_LZMA_HEADER_BYTES 9

typedef enum { STEP_MORE, STEP_END, STEP_FAILED } DecodeStep;

typedef struct {
    const char *name;
    bool repeats; /* another stream of the same kind may follow, as parallel compressors write */
    bool (*start)(CodecState *state);
    /* Consumes from `state->input` and sets `state->output.len`. */
    DecodeStep (*step)(CodecState *state);
    void (*stop)(CodecState *state);
} CodecOps;

typedef struct {
    struct inflate_state z;
    struct isal_gzip_header header; /* ISA-L's own copy does not last from one call to the next */
    bool has_begun;
} Inflater;

struct CodecState {
    const CodecOps *ops;
    Source source; /* only its size counts if there is an outer stream */
    Decoder outer;
    uint64_t window, read;
    bool running, ended;
    bool has_crc32;
    uint32_t crc32, expected_crc32;
    Str input, output;
    union {
        Inflater *inflater;
        Bzip2Blocks *bzip2;
        lzma_stream xz;
        ZSTD_DCtx *zstd;
    } as;
    char input_bytes[BUFFER_BYTES], output_bytes[BUFFER_BYTES];
};

static DecodeStep account(CodecState *state, size_t input_left, size_t room_left, bool ended,
                          bool fine) {
    state->input = str_skip(state->input, state->input.len - input_left);
    state->output = (Str){state->output_bytes, BUFFER_BYTES - room_left};
    return ended ? STEP_END : fine ? STEP_MORE : STEP_FAILED;
}

static bool start_none(CodecState *state) { return state != NULL; }

static DecodeStep step_none(CodecState *state) {
    state->output = state->input;
    state->input = STR("");
    return state->read == state->source.size ? STEP_END : STEP_MORE;
}

static void stop_none(CodecState *state) { (void)state; }

static bool start_deflate(CodecState *state) {
    Inflater *inflater = state->as.inflater = memory_check(malloc(sizeof *inflater));
    isal_inflate_init(&inflater->z);
    inflater->header = (struct isal_gzip_header){0};
    inflater->has_begun = false;
    return true;
}

/* `header` is NULL unless one is still to be read. */
static DecodeStep inflate_some(CodecState *state, struct isal_gzip_header *header) {
    struct inflate_state *z = &state->as.inflater->z;
    z->next_in = (uint8_t *)state->input.ptr;
    z->avail_in = (uint32_t)state->input.len;
    z->next_out = (uint8_t *)state->output_bytes;
    z->avail_out = BUFFER_BYTES;
    int result = header ? isal_read_gzip_header(z, header) : isal_inflate(z);
    bool is_fine = result == ISAL_DECOMP_OK || result == ISAL_END_INPUT;
    return account(state, z->avail_in, z->avail_out, is_fine && z->block_state == ISAL_BLOCK_FINISH,
                   is_fine);
}

static DecodeStep step_deflate(CodecState *state) { return inflate_some(state, NULL); }

static void stop_deflate(CodecState *state) { free(state->as.inflater); }

static bool is_padding(char c) { return c == 0; }

/* A tar that writes to a pipe pads its output with zeros. */
static DecodeStep step_gzip(CodecState *state) {
    Inflater *inflater = state->as.inflater;
    if (!inflater->has_begun && str_take_while(&state->input, is_padding).len > 0)
        return STEP_END;
    inflater->has_begun = true;
    inflater->z.crc_flag = ISAL_GZIP_NO_HDR_VER;
    return inflate_some(state, inflater->z.wrapper_flag ? NULL : &inflater->header);
}

static bool start_bzip2(CodecState *state) {
    state->as.bzip2 = bzip2_blocks_new();
    return true;
}

static DecodeStep step_bzip2(CodecState *state) {
    Str output = STR("");
    BlocksResult result = bzip2_blocks_next(state->as.bzip2, &state->input,
                                            state->read == state->source.size, &output);
    state->output = result == BLOCKS_OUTPUT ? output : STR("");
    return result == BLOCKS_END ? STEP_END : result == BLOCKS_DAMAGED ? STEP_FAILED : STEP_MORE;
}

static void stop_bzip2(CodecState *state) { bzip2_blocks_free(state->as.bzip2); }

static bool start_xz(CodecState *state) {
    return lzma_stream_decoder(&state->as.xz, state->window + MIB, 0) == LZMA_OK;
}

static DecodeStep decode_lzma(CodecState *state) {
    lzma_stream *xz = &state->as.xz;
    xz->next_in = (const uint8_t *)state->input.ptr;
    xz->avail_in = state->input.len;
    xz->next_out = (uint8_t *)state->output_bytes;
    xz->avail_out = BUFFER_BYTES;
    lzma_ret result = lzma_code(xz, LZMA_RUN);
    return account(state, xz->avail_in, xz->avail_out, result == LZMA_STREAM_END,
                   result == LZMA_OK);
}

static DecodeStep step_xz(CodecState *state) {
    if (state->as.xz.total_in == 0 && str_take_while(&state->input, is_padding).len > 0)
        return STEP_END; /* the format's own "stream padding" */
    return decode_lzma(state);
}

static void stop_xz(CodecState *state) { lzma_end(&state->as.xz); }

static bool start_zip_lzma(CodecState *state) { return state != NULL; }

/* APPNOTE.TXT, section 5.8.8: a version, a length, and the properties. */
static bool read_zip_lzma_header(Str *input, uint64_t most, lzma_stream *xz) {
    lzma_filter filters[] = {{.id = LZMA_FILTER_LZMA1}, {.id = LZMA_VLI_UNKNOWN}};
    if (input->len < ZIP_LZMA_HEADER_BYTES ||
        lzma_properties_decode(filters, NULL, (const uint8_t *)input->ptr + 4,
                               ZIP_LZMA_HEADER_BYTES - 4) != LZMA_OK)
        return false;
    bool has_started = ((const lzma_options_lzma *)filters[0].options)->dict_size <= most &&
                       lzma_raw_decoder(xz, filters) == LZMA_OK;
    free(filters[0].options);
    *input = str_skip(*input, ZIP_LZMA_HEADER_BYTES);
    return has_started;
}

/* It need not have an end mark. The zip's sizes tell whether all is there. */
static DecodeStep step_zip_lzma(CodecState *state) {
    if (!state->as.xz.internal &&
        !read_zip_lzma_header(&state->input, state->window, &state->as.xz))
        return STEP_FAILED;
    bool had_input = state->input.len > 0;
    DecodeStep step = decode_lzma(state);
    return !had_input && state->output.len == 0 ? STEP_END : step;
}

static bool start_zstd(CodecState *state) {
    int window_log = 10;
    while (UINT64_C(1) << window_log < MIN(state->window, LIMIT_WINDOW_BYTES))
        window_log++;
    state->as.zstd = memory_check(ZSTD_createDCtx());
    return !ZSTD_isError(ZSTD_DCtx_setParameter(state->as.zstd, ZSTD_d_windowLogMax, window_log));
}

static DecodeStep step_zstd(CodecState *state) {
    ZSTD_inBuffer in = {state->input.ptr, state->input.len, 0};
    ZSTD_outBuffer out = {state->output_bytes, BUFFER_BYTES, 0};
    size_t result = ZSTD_decompressStream(state->as.zstd, &out, &in);
    return account(state, in.size - in.pos, out.size - out.pos, result == 0, !ZSTD_isError(result));
}

static void stop_zstd(CodecState *state) { ZSTD_freeDCtx(state->as.zstd); }

static const CodecOps codecs[] = {
    [CODEC_NONE] = {"stored", false, start_none, step_none, stop_none},
    [CODEC_DEFLATE] = {"deflate", false, start_deflate, step_deflate, stop_deflate},
    [CODEC_BZIP2] = {"bzip2", true, start_bzip2, step_bzip2, stop_bzip2},
    [CODEC_XZ] = {"xz", true, start_xz, step_xz, stop_xz},
    [CODEC_ZSTD] = {"zstd", true, start_zstd, step_zstd, stop_zstd},
    [CODEC_GZIP] = {"gzip", true, start_deflate, step_gzip, stop_deflate},
    [CODEC_ZIP_LZMA] = {"LZMA", false, start_zip_lzma, step_zip_lzma, stop_xz},
};

bool decoder_open(Decoder *decoder, Source member, const Stream *stream, Err *err) {
    CodecState *state = memory_check(malloc(sizeof *state));
    memset(state, 0, offsetof(CodecState, input_bytes));
    state->ops = &codecs[stream->codec];
    state->window = stream->window;
    state->has_crc32 = stream->has_crc32;
    state->expected_crc32 = stream->crc32;
    /* zstd and xz may do without one, and conda's packages mostly do. */
    *decoder = (Decoder){.state = state,
                         .has_checksum = stream->has_crc32 || stream->codec == CODEC_BZIP2 ||
                                         stream->codec == CODEC_GZIP,
                         .is_verbatim = stream->codec == CODEC_NONE && stream->within.size == 0};
    if (stream->within.size == 0)
        return source_slice(member, stream->offset, stream->size, &state->source, err);
    Stream outer = stream_of(stream->within);
    state->source.size = stream->size;
    return decoder_open(&state->outer, member, &outer, err) &&
           decoder_copy(&state->outer, stream->offset, (Sink){0}, err);
}

static void stop(CodecState *state) {
    if (state->running)
        state->ops->stop(state);
    state->running = false;
    memset(&state->as, 0, sizeof state->as);
}

static bool refill(CodecState *state, Err *err) {
    size_t count = MIN(BUFFER_BYTES, state->source.size - state->read);
    state->input = (Str){state->input_bytes, count};
    if (!(state->outer.state
              ? decoder_next(&state->outer, count, &state->input, err)
              : source_read(state->source, state->read, state->input_bytes, count, err)))
        return false;
    state->read += state->input.len;
    return true;
}

static bool advance(Decoder *decoder, Err *err) {
    CodecState *state = decoder->state;
    if (state->input.len == 0 && !refill(state, err))
        return false;
    if (!state->running) {
        state->running = true;
        if (!state->ops->start(state))
            return err_set(err, ERR_OTHER, "the %s decoder could not start", state->ops->name);
    }
    size_t offered = state->input.len;
    DecodeStep step = state->ops->step(state);
    decoder->is_damaged = step == STEP_FAILED;
    if (decoder->is_damaged)
        return err_set(err, ERR_INTEGRITY, "its %s data is damaged", state->ops->name);
    if (state->has_crc32 && state->output.len > 0)
        state->crc32 = crc32_gzip_refl(state->crc32, (const unsigned char *)state->output.ptr,
                                       state->output.len);
    if (step == STEP_END) {
        stop(state);
        state->ended =
            !state->ops->repeats || (state->input.len == 0 && state->read == state->source.size);
    } else if (state->output.len == 0 && state->input.len == offered) {
        decoder->ran_out = true;
        return err_set(err, ERR_INTEGRITY, "its %s data is cut short", state->ops->name);
    }
    decoder->is_damaged = state->ended && state->has_crc32 && state->crc32 != state->expected_crc32;
    return !decoder->is_damaged ||
           err_set(err, ERR_INTEGRITY, "its %s data does not match its checksum", state->ops->name);
}

bool decoder_next(Decoder *decoder, uint64_t limit, Str *out, Err *err) {
    CodecState *state = decoder->state;
    while (state->output.len == 0 && !state->ended)
        if (!advance(decoder, err))
            return false;
    *out = str_head(state->output, MIN(limit, BUFFER_BYTES));
    state->output = str_skip(state->output, out->len);
    decoder->position += out->len;
    return true;
}

bool decoder_copy(Decoder *decoder, uint64_t count, Sink sink, Err *err) {
    for (Str chunk; count > 0; count -= chunk.len) {
        if (!decoder_next(decoder, count, &chunk, err))
            return false;
        if (chunk.len == 0)
            return err_set(err, ERR_INTEGRITY, "its data ends too early");
        if (sink.write && !sink.write(sink.self, chunk, err))
            return false;
    }
    return true;
}

bool decoder_drain(Decoder *decoder, Err *err) {
    for (Str chunk; decoder_next(decoder, UINT64_MAX, &chunk, err);)
        if (chunk.len == 0)
            return true;
    return false;
}

void decoder_close(Decoder *decoder) {
    if (decoder->state) {
        stop(decoder->state);
        decoder_close(&decoder->state->outer);
    }
    free(decoder->state);
    *decoder = (Decoder){0};
}

/* RFC 8878, section 3.1.2. pzstd starts with one. */
static void skip_skippable_frames(Reader *header) {
    for (Reader ahead = *header; reader_le(&ahead, 4) >> 4 == ZSTD_MAGIC_SKIPPABLE_START >> 4;
         *header = ahead)
        reader_take(&ahead, reader_le(&ahead, 4));
}

/* RFC 8878, section 3.1.1.1. */
static uint64_t read_zstd_window(Reader *header) {
    static const size_t dictionary_bytes[] = {0, 1, 2, 4}, size_bytes[] = {1, 2, 4, 8};
    uint64_t flags = reader_le(header, 1);
    bool single_segment = flags & 0x20;
    if (!single_segment) {
        uint64_t descriptor = reader_le(header, 1), base = UINT64_C(1) << (10 + (descriptor >> 3));
        return base + base / 8 * (descriptor & 7);
    }
    reader_take(header, dictionary_bytes[flags & 3]);
    size_t width = size_bytes[flags >> 6 & 3];
    return reader_le(header, width) + (width == 2 ? 256 : 0);
}

/* liblzma tells what it would take once it has been refused it. */
static uint64_t read_xz_window(Str start) {
    lzma_stream xz = LZMA_STREAM_INIT;
    uint8_t room[1];
    xz.next_in = (const uint8_t *)start.ptr;
    xz.avail_in = start.len;
    xz.next_out = room;
    xz.avail_out = sizeof room;
    bool told = lzma_stream_decoder(&xz, 1, 0) == LZMA_OK &&
                lzma_code(&xz, LZMA_RUN) == LZMA_MEMLIMIT_ERROR;
    uint64_t memory = told ? lzma_memusage(&xz) : 0;
    lzma_end(&xz);
    return memory / MIB *
           MIB; /* the rest differs between versions, and the decoder allows for it */
}

bool codec_find_window(Source member, Stream *stream, Err *err) {
    char bytes[LZMA_STREAM_HEADER_SIZE + LZMA_BLOCK_HEADER_SIZE_MAX];
    Str start = {bytes, MIN(sizeof bytes, stream->size)};
    if (stream->codec != CODEC_ZSTD && stream->codec != CODEC_XZ && stream->codec != CODEC_ZIP_LZMA)
        return true;
    if (!source_read(member, stream->offset, bytes, start.len, err))
        return false;
    Reader header = reader_over(start);
    skip_skippable_frames(&header);
    bool is_zstd = reader_le(&header, 4) == ZSTD_MAGICNUMBER;
    Reader dictionary = reader_over(str_skip(start, ZIP_LZMA_HEADER_BYTES - 4));
    stream->window = stream->codec == CODEC_XZ     ? read_xz_window(start)
                     : stream->codec == CODEC_ZSTD ? read_zstd_window(&header)
                                                   : reader_le(&dictionary, 4);
    if (stream->codec == CODEC_ZSTD && (!is_zstd || header.failed))
        return err_set(err, ERR_INTEGRITY, "its zstd data is damaged");
    if (stream->window > LIMIT_WINDOW_BYTES)
        return err_set(err, ERR_INPUT, "its %s window is over the limit of 128 MiB",
                       codecs[stream->codec].name);
    return true;
}

uint64_t codec_memory(const Stream *stream) {
    /* Beyond the window: a bzip2 block is the largest. Idle workers bring their own share. */
    return stream->window + 8 * MIB + (stream->within.size ? stream->within.window + 8 * MIB : 0);
}
