#include "check.h"

#include "core/codec/decoder.h"
#include "core/os/thread.h"

#include <bzlib.h>

static Str compressed(Arena *arena, Str plain, int level) {
    unsigned size = (unsigned)(plain.len + plain.len / 50 + KIB);
    char *out = ARENA_NEW(arena, char, size);
    assert_int_equal(
        BZ2_bzBuffToBuffCompress(out, &size, (char *)plain.ptr, (unsigned)plain.len, level, 0, 0),
        BZ_OK);
    return (Str){out, size};
}

/* No letter comes twice in a row, since bzip2 would add the run's length to the alphabet. */
static Str text_of(Arena *arena, Str alphabet, size_t size) {
    char *text = ARENA_NEW(arena, char, size);
    uint32_t state = 1;
    for (size_t i = 0, letter = 0; i < size; i++) {
        state = state * 1664525 + 1013904223;
        letter = (letter + 1 + (state >> 16) % (alphabet.len - 1)) % alphabet.len;
        text[i] = alphabet.ptr[letter];
    }
    return (Str){text, size};
}

typedef struct {
    Str stored;
    Buf plain;
} SmokeTest;

static bool decode_all(void *self, size_t index, Err *err) {
    AUTO(decoder_close) Decoder decoder = {0};
    SmokeTest *trial = self;
    Stream stream = {.size = trial->stored.len, .codec = CODEC_BZIP2};
    (void)index;
    if (!decoder_open(&decoder, source_over(&trial->stored), &stream, err))
        return false;
    for (Str chunk; decoder_next(&decoder, UINT64_MAX, &chunk, err); buf_add(&trial->plain, chunk))
        if (chunk.len == 0)
            return true;
    return false;
}

/* Alone, and with three idle workers. `says` is NULL if it must give `plain`. */
static void expect(Str stored, Str plain, const char *says) {
    for (size_t threads = 1; threads <= 4; threads += 3) {
        SmokeTest trial = {stored};
        Err err = {0};
        bool is_done = os_parallel(1, threads, decode_all, &trial, &err);
        bool is_right = says ? !is_done && strstr(err.text, says)
                             : is_done && str_equal(buf_str(&trial.plain), plain);
        buf_free(&trial.plain);
        CHECK(is_right, "%zu threads, %zu bytes: %s", threads, stored.len, err.text);
    }
}

TEST(many_blocks_and_joined_streams_come_out_in_order) {
    AUTO(buf_free) Buf stored = {0}, plain = {0};
    Str parts[] = {text_of(arena, STR("abcdefgh"), 2 * MIB), STR(""), STR("x"),
                   text_of(arena, STR("01z"), 300 * KIB)};
    for (size_t i = 0; i < COUNT(parts); i++) {
        buf_add(&stored, compressed(arena, parts[i], 1 + (int)i));
        buf_add(&plain, parts[i]);
        expect(buf_str(&stored), buf_str(&plain), NULL);
    }
}

TEST(a_block_of_long_runs_is_larger_than_its_buffer) {
    for (size_t size = 4 * MIB; size <= 12 * MIB; size += 8 * MIB) {
        Str zeros = {ARENA_NEW(arena, char, size), size};
        expect(compressed(arena, zeros, 1), zeros, NULL);
    }
}

/* A block lists the letters that it uses as a map of bits, so an alphabet can spell a mark. */
TEST(a_mark_inside_a_block_is_passed_over) {
    static const uint64_t marks[] = {0x314159265359, 0x177245385090};
    for (size_t i = 0; i < COUNT(marks); i++) {
        char letters[48];
        Str alphabet = {letters, 0};
        for (size_t bit = 0; bit < sizeof letters; bit++)
            if (marks[i] >> (sizeof letters - 1 - bit) & 1)
                letters[alphabet.len++] = (char)bit;
        Str plain = text_of(arena, alphabet, 450 * KIB);
        expect(compressed(arena, plain, 1), plain, NULL);
    }
}

TEST(damage_anywhere_is_noticed) {
    Str stored = compressed(arena, text_of(arena, STR("abcdefgh"), 250 * KIB), 1);
    const size_t places[] = {0, 3, 5, 11, 500, stored.len / 2, stored.len - 2};
    for (size_t i = 0; i < COUNT(places); i++) {
        char *copy = str_copy(arena, stored);
        copy[places[i]] ^= 0x40;
        expect((Str){copy, stored.len}, STR(""), "is damaged");
        expect(str_head(stored, places[i]), STR(""), "cut short");
    }
}

RUN_TESTS(USE(many_blocks_and_joined_streams_come_out_in_order),
          USE(a_block_of_long_runs_is_larger_than_its_buffer),
          USE(a_mark_inside_a_block_is_passed_over), USE(damage_anywhere_is_noticed))
