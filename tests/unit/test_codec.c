#include "check.h"

#include "core/bundle/framing.h"
#include "core/codec/decoder.h"

#include <archive.h>
#include <archive_entry.h>
#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#define ROOM MIB

static Str sample(Arena *arena) {
    AUTO(buf_free) Buf text = {0};
    for (unsigned i = 0; text.len < 300 * KIB; i++)
        buf_format(&text, "%u ", i * 2654435761U);
    return str_from(str_copy(arena, buf_str(&text)));
}

static Str as_gzip(Arena *arena, Str deflated, Str plain) {
    AUTO(buf_free) Buf out = {0};
    buf_add(&out, STR("\x1f\x8b\x08\0\0\0\0\0\0\x03"));
    buf_add(&out, deflated);
    buf_add_le(&out, crc32(0, (const Bytef *)plain.ptr, (uInt)plain.len), 4);
    buf_add_le(&out, plain.len, 4);
    return (Str){str_copy(arena, buf_str(&out)), out.len};
}

static Str encode(Arena *arena, Codec codec, Str plain) {
    char *out = ARENA_NEW(arena, char, ROOM);
    size_t size = 0;
    unsigned bzip2_size = ROOM;
    uLongf zlib_size = ROOM;
    switch (codec) {
    case CODEC_NONE:
    case CODEC_ZIP_LZMA: /* test_odd_wheels.py has Python write it */
        return plain;
    case CODEC_DEFLATE:
        assert_int_equal(compress((Bytef *)out, &zlib_size, (const Bytef *)plain.ptr, plain.len),
                         Z_OK);
        return (Str){out + 2, zlib_size - 6}; /* without zlib's header and checksum */
    case CODEC_BZIP2:
        assert_int_equal(BZ2_bzBuffToBuffCompress(out, &bzip2_size, (char *)plain.ptr,
                                                  (unsigned)plain.len, 1, 0, 0),
                         BZ_OK);
        return (Str){out, bzip2_size};
    case CODEC_XZ:
        assert_int_equal(lzma_easy_buffer_encode(1, LZMA_CHECK_CRC32, NULL,
                                                 (const uint8_t *)plain.ptr, plain.len,
                                                 (uint8_t *)out, &size, ROOM),
                         LZMA_OK);
        return (Str){out, size};
    case CODEC_GZIP:
        return as_gzip(arena, encode(arena, CODEC_DEFLATE, plain), plain);
    case CODEC_ZSTD:
        return (Str){out, ZSTD_compress(out, ROOM, plain.ptr, plain.len, 3)};
    }
    return plain;
}

static bool decode(Codec codec, uint64_t window, Str stored, uint64_t count, Buf *out, Err *err) {
    AUTO(decoder_close) Decoder decoder = {0};
    Stream stream = {.size = stored.len, .codec = codec, .window = window};
    return decoder_open(&decoder, source_over(&stored), &stream, err) &&
           decoder_copy(&decoder, count, sink_into(out), err);
}

TEST(every_codec_decodes_and_notices_a_cut) {
    Str plain = sample(arena);
    for (Codec codec = CODEC_NONE; codec <= CODEC_GZIP; codec++) {
        AUTO(buf_free) Buf out = {0};
        Str stored = encode(arena, codec, plain);
        CHECK(decode(codec, 2 * MIB, stored, plain.len, &out, err) &&
                  str_equal(buf_str(&out), plain),
              "codec %d", codec);
        CHECK(!decode(codec, 2 * MIB, str_head(stored, stored.len / 2), plain.len, &out, err) &&
                  err->kind == ERR_INTEGRITY,
              "codec %d, cut", codec);
    }
}

TEST(joined_streams_decode_as_one) {
    for (Codec codec = CODEC_BZIP2; codec <= CODEC_GZIP; codec++) {
        AUTO(buf_free) Buf stored = {0}, out = {0};
        buf_add(&stored, encode(arena, codec, STR("first ")));
        buf_add(&stored, encode(arena, codec, STR("second")));
        CHECK(decode(codec, 2 * MIB, buf_str(&stored), 12, &out, err) &&
                  str_is(buf_str(&out), "first second"),
              "codec %d", codec);
    }
}

static bool decodes_to(Codec codec, Str stored, Str plain, Err *err) {
    AUTO(decoder_close) Decoder decoder = {0};
    AUTO(buf_free) Buf out = {0};
    Stream stream = {.size = stored.len, .codec = codec};
    Source source = source_over(&stored);
    return codec_find_window(source, &stream, err) &&
           decoder_open(&decoder, source, &stream, err) &&
           decoder_copy(&decoder, plain.len, sink_into(&out), err) &&
           decoder_drain(&decoder, err) && decoder.position == plain.len &&
           str_equal(buf_str(&out), plain);
}

TEST(zeros_may_follow_a_stream) {
    static const Codec padded[] = {CODEC_BZIP2, CODEC_XZ, CODEC_GZIP};
    static const size_t counts[] = {4, 512, 300 * KIB};
    for (size_t i = 0; i < COUNT(padded) * COUNT(counts); i++) {
        AUTO(buf_free) Buf stored = {0};
        Codec codec = padded[i / COUNT(counts)];
        for (int twice = 0; twice < 2; twice++) {
            buf_add(&stored, encode(arena, codec, STR("ab")));
            buf_add_zeros(&stored, counts[i % COUNT(counts)]);
        }
        CHECK(decodes_to(codec, buf_str(&stored), STR("abab"), err), "case %zu", i);
        buf_add_text(&stored, "no stream");
        CHECK(!decodes_to(codec, buf_str(&stored), STR("abab"), err), "case %zu, with more", i);
    }
}

/* The decoder reads 128 KiB at a time, so the padding moves a read's end across the second part. */
TEST(a_gzip_header_and_trailer_may_span_two_reads) {
    AUTO(buf_free) Buf second = {0};
    Str first = encode(arena, CODEC_GZIP, STR("ab"));
    buf_add(&second, STR("\x1f\x8b\x08\x1e\0\0\0\0\0\x03\3\0xyzname\0comment\0"));
    buf_add_le(&second, crc32(0, (const Bytef *)second.ptr, (uInt)second.len), 2);
    buf_add(&second, str_skip(encode(arena, CODEC_GZIP, STR("cd")), 10));
    for (size_t before = 0; before <= second.len; before++) {
        AUTO(buf_free) Buf stored = {0};
        buf_add(&stored, first);
        buf_add_zeros(&stored, 128 * KIB - first.len - before);
        buf_add(&stored, buf_str(&second));
        CHECK(decodes_to(CODEC_GZIP, buf_str(&stored), STR("abcd"), err), "%zu", before);
        stored.ptr[stored.len - 8] ^= 1;
        CHECK(!decodes_to(CODEC_GZIP, buf_str(&stored), STR("abcd"), err), "%zu, CRC", before);
    }
}

TEST(zstd_may_start_with_a_skippable_frame) {
    AUTO(buf_free) Buf stored = {0};
    Str plain = sample(arena);
    buf_add(&stored, STR("\x5e\x2a\x4d\x18\4\0\0\0note"));
    assert_false(decodes_to(CODEC_ZSTD, str_head(buf_str(&stored), 10), STR(""), err));
    buf_add(&stored, encode(arena, CODEC_ZSTD, plain));
    assert_true(decodes_to(CODEC_ZSTD, buf_str(&stored), plain, err));
}

TEST(a_stream_is_held_to_its_window) {
    AUTO(buf_free) Buf out = {0};
    Str plain = sample(arena), stored = encode(arena, CODEC_ZSTD, plain);
    Stream stream = {.size = stored.len, .codec = CODEC_ZSTD};
    assert_true(codec_find_window(source_over(&stored), &stream, err));
    assert_int_equal(stream.window, plain.len);
    assert_false(decode(CODEC_ZSTD, 64 * KIB, stored, plain.len, &out, err));
}

TEST(a_stream_can_lie_within_another) {
    Str plain = sample(arena), inner = encode(arena, CODEC_XZ, plain);
    AUTO(buf_free) Buf around = {0}, out = {0};
    buf_add_zeros(&around, 200 * KIB);
    buf_add(&around, inner);
    buf_add_text(&around, "what follows");
    Str stored = encode(arena, CODEC_GZIP, buf_str(&around));
    Stream stream = {.size = inner.len, .codec = CODEC_XZ};
    assert_true(codec_find_window(source_over(&inner), &stream, err));
    assert_int_equal(stream.window, MIB);
    stream.offset = 200 * KIB;
    stream.within = (Packing){.size = stored.len, .codec = CODEC_GZIP};
    for (int too_long = 0; too_long < 2; too_long++, stream.size += MIB) {
        AUTO(decoder_close) Decoder decoder = {0};
        out.len = 0;
        assert_true(decoder_open(&decoder, source_over(&stored), &stream, err));
        assert_true(decoder_copy(&decoder, plain.len, sink_into(&out), err));
        assert_true(str_equal(buf_str(&out), plain));
        assert_int_equal(decoder_drain(&decoder, err), !too_long);
    }
}

TEST(raw_frames_are_zstd) {
    Str plain = sample(arena);
    const size_t sizes[] = {1, 128 * KIB, 128 * KIB + 1, plain.len};
    char *out = ARENA_NEW(arena, char, plain.len);
    for (size_t i = 0; i < COUNT(sizes); i++) {
        AUTO(buf_free) Buf frame = {0};
        raw_frame_add(&frame, str_head(plain, sizes[i]));
        assert_int_equal(frame.len, raw_frame_size(sizes[i]));
        assert_int_equal(ZSTD_decompress(out, plain.len, frame.ptr, frame.len), sizes[i]);
        assert_memory_equal(out, plain.ptr, sizes[i]);
    }
}

TEST(libarchive_reads_our_tar_headers) {
    static const struct {
        int name_bytes;
        uint64_t size;
    } cases[] = {{100, 8 * GIB - 1}, {101, 0}, {5, 8 * GIB}, {989, 1}, {990, 1}, {991, 4000 * GIB}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(buf_free) Buf tar = {0};
        const char *name = str_format(arena, "%0*d", cases[i].name_bytes, 1);
        struct archive *archive = archive_read_new();
        struct archive_entry *entry = NULL;
        tar_add_header(&tar, name, cases[i].size, true);
        archive_read_support_format_tar(archive);
        assert_int_equal(archive_read_open_memory(archive, tar.ptr, tar.len), ARCHIVE_OK);
        assert_int_equal(archive_read_next_header(archive, &entry), ARCHIVE_OK);
        assert_string_equal(archive_entry_pathname(entry), name);
        assert_int_equal(archive_entry_size(entry), cases[i].size);
        assert_int_equal(archive_entry_perm(entry), 0755);
        archive_read_free(archive);
    }
}

static Str tar_of(Arena *arena, int format, int name_bytes, size_t entries) {
    char *bytes = ARENA_NEW(arena, char, ROOM);
    size_t used = 0;
    Str content = sample(arena);
    struct archive *archive = archive_write_new();
    assert_int_equal(archive_write_set_format(archive, format), ARCHIVE_OK);
    assert_int_equal(archive_write_open_memory(archive, bytes, ROOM, &used), ARCHIVE_OK);
    for (size_t i = 0; i < entries; i++) {
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, str_format(arena, "%0*zu", name_bytes, i));
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_entry_set_size(entry, (la_int64_t)i * 256);
        assert_int_equal(archive_write_header(archive, entry), ARCHIVE_OK);
        assert_int_equal(archive_write_data(archive, content.ptr, i * 256), i * 256);
        archive_entry_free(entry);
    }
    archive_write_free(archive);
    return (Str){bytes, used};
}

TEST(skimming_counts_entries_and_not_their_extensions) {
    static const struct {
        int format, name_bytes;
    } cases[] = {{ARCHIVE_FORMAT_TAR_USTAR, 5},
                 {ARCHIVE_FORMAT_TAR_GNUTAR, 300},
                 {ARCHIVE_FORMAT_TAR_PAX_INTERCHANGE, 300}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        Str rest = tar_of(arena, cases[i].format, cases[i].name_bytes, 7);
        uint64_t count = 0, following_bytes = 0;
        bool is_entry = false;
        while (tar_skim_header(str_head(rest, TAR_BLOCK), &following_bytes, &is_entry)) {
            count += is_entry;
            rest = str_skip(rest, TAR_BLOCK + following_bytes);
        }
        assert_int_equal(count, 7);
    }
}

RUN_TESTS(USE(every_codec_decodes_and_notices_a_cut), USE(joined_streams_decode_as_one),
          USE(zeros_may_follow_a_stream), USE(a_gzip_header_and_trailer_may_span_two_reads),
          USE(zstd_may_start_with_a_skippable_frame), USE(a_stream_is_held_to_its_window),
          USE(a_stream_can_lie_within_another), USE(raw_frames_are_zstd),
          USE(libarchive_reads_our_tar_headers),
          USE(skimming_counts_entries_and_not_their_extensions))
