/* Zip directories, self-extracting files, tar streams and the codecs. */
#include "harness.h"

#include "builder/archive/tar.h"
#include "builder/archive/zip.h"
#include "core/codec/decoder.h"
#include "core/filetype/detect.h"

/* A few bytes can decode to gigabytes, which is slow but no fault. */
#define DECODED_MAX MIB

static void as_zip(Arena *arena, Source file) {
    ZipEntries entries = {0};
    Err err = {0};
    if (!fuzz_explained(zip_list(arena, file, &entries, &err), &err))
        return;
    for (size_t i = 0; i < entries.len; i++) {
        const ZipEntry *entry = &entries.items[i];
        if (entry->size < DECODED_MAX)
            fuzz_explained(
                zip_scan(arena, file, entry, true, NULL, &(Stream){0}, &(Scanned){0}, &err), &err);
    }
}

static void decode(Source file, Codec codec) {
    Stream stream = {.size = file.size, .codec = codec};
    AUTO(decoder_close) Decoder decoder = {0};
    Err err = {0};
    fuzz_explained(codec_find_window(file, &stream, &err) &&
                       decoder_open(&decoder, file, &stream, &err) &&
                       decoder_copy(&decoder, DECODED_MAX, (Sink){0}, &err),
                   &err);
}

static bool keep_all(Str path) { return path.len > 0; }

void fuzz_one(Arena *arena, Str bytes) {
    Source file = source_over(&bytes);
    FileType type = file_type_of_start(arena, bytes, bytes.len);
    Err err = {0};
    as_zip(arena, file);
    decode(file, type.kind == FILE_TYPE_TAR ? type.payload.codec : CODEC_DEFLATE);
    fuzz_explained(tar_scan(arena, file, &(Stream){.size = bytes.len}, keep_all, NULL,
                            &(ScannedFiles){0}, &err),
                   &err);
}
