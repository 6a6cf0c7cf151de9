#include "core/codec/stream.h"

Stream stream_of(Packing packing) {
    return (Stream){.offset = packing.offset,
                    .size = packing.size,
                    .codec = packing.codec,
                    .window = packing.window};
}

Packing stream_packing(const Stream *stream) {
    return (Packing){.offset = stream->offset,
                     .size = stream->size,
                     .codec = stream->codec,
                     .window = stream->window};
}
