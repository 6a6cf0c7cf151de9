/* Decodes a stream. The builder plans through the same code that the unpacker installs with. */
#pragma once

#include "core/base/source.h"
#include "core/codec/stream.h"

typedef struct CodecState CodecState;

/* Zero is a closed decoder. */
typedef struct {
    CodecState *state;
    uint64_t position; /* decoded bytes given out so far */
    bool ran_out;      /* it failed because its data ended early */
    bool is_damaged;   /* it failed because its data or its checksum is wrong */
    bool is_verbatim;  /* it gives the member's own bytes */
    bool has_checksum; /* wrong bytes make it fail, at the latest when it is drained */
} Decoder;

/* `member` is the whole file that `stream` lies in. Bad data fails with ERR_INTEGRITY. */
MUST_USE bool decoder_open(Decoder *decoder, Source member, const Stream *stream, Err *err);
/* Gives up to `limit` bytes, valid until the next call. Empty only at the stream's end. */
MUST_USE bool decoder_next(Decoder *decoder, uint64_t limit, Str *out, Err *err);
/* Passes exactly `count` bytes to `sink`; a sink with no `write` drops them. */
MUST_USE bool decoder_copy(Decoder *decoder, uint64_t count, Sink sink, Err *err);
/* Drops the rest, so that the checksum at its end is seen. */
MUST_USE bool decoder_drain(Decoder *decoder, Err *err);
void decoder_close(Decoder *decoder);

/* Sets the `window` of a zstd or xz stream from its first header. Other codecs need none. */
MUST_USE bool codec_find_window(Source member, Stream *stream, Err *err);
/* The most memory that decoding `stream` takes. */
uint64_t codec_memory(const Stream *stream);
