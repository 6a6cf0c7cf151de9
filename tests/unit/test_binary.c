#include "check.h"

#include "builder/binary/binary.h"
#include "core/catalog/system.h"

/* Where the samples have their parts. Their addresses are 0x1000 higher. */
enum { ELF_SEGMENTS = 64, ELF_NOTE = 240, ELF_VERSIONS = 272, ELF_DYNAMIC = 320, ELF_NAMES = 400 };
enum { PE_HEADER = 64, PE_OPTIONAL = 88, PE_SECTIONS = 328, PE_IMPORTS = 400, PE_DELAYED = 440 };
enum { PE_NAMES = 504, BASE = 0x1000 };

typedef struct {
    size_t at, bytes;
    uint64_t value;
} Poke;

static void poke(Buf *file, Poke poke) {
    for (size_t i = 0; i < poke.bytes; i++)
        file->ptr[poke.at + i] = (char)(poke.value >> (8 * i));
}

static void add_rows(Buf *file, size_t at, size_t bytes, const uint64_t *values, size_t count) {
    buf_add_zeros(file, at - file->len);
    for (size_t i = 0; i < count; i++)
        buf_add_le(file, values[i], bytes);
}

#define ADD(file, at, bytes, ...)                                                                  \
    add_rows(file, at, bytes, (const uint64_t[]){__VA_ARGS__},                                     \
             COUNT(((const uint64_t[]){__VA_ARGS__})))

/* Its names come last, where patchelf puts them. */
static void make_elf(Buf *file) {
    Str names = STR("\0libc.so.6\0libz.so.1\0GLIBC_2.17\0GLIBC_2.3.4\0");
    buf_add(file, STR("\177ELF\2\1\1"));
    ADD(file, 16, 2, 3, 62);
    ADD(file, 32, 8, ELF_SEGMENTS);
    ADD(file, 54, 2, 56, 3);
    ADD(file, ELF_SEGMENTS, 8, 1, 0, BASE, 0, ELF_NAMES + names.len);
    ADD(file, ELF_SEGMENTS + 56, 8, 2, ELF_DYNAMIC, 0, 0, 80);
    ADD(file, ELF_SEGMENTS + 112, 8, 0x6474e553, ELF_NOTE, 0, 0, 32);
    ADD(file, ELF_NOTE, 4, 4, 16, 5, 0x554e47, 0xc0008002, 4, 7, 0);
    ADD(file, ELF_VERSIONS, 4, 0x20001, 1, 16, 0, 0, 0, 21, 16, 0, 0, 32, 0);
    ADD(file, ELF_DYNAMIC, 8, 1, 1, 1, 11, 5, BASE + ELF_NAMES, 0x6ffffffe, BASE + ELF_VERSIONS, 0,
        0);
    buf_add(file, names);
}

static void make_pe(Buf *file) {
    Str names = STR("KERNEL32.dll\0nvcuda.dll\0");
    buf_add(file, STR("MZ"));
    ADD(file, 60, 4, PE_HEADER, 0x4550, 0x18664);
    ADD(file, PE_HEADER + 20, 2, 240, 0, 0x20b);
    ADD(file, PE_OPTIONAL + 108, 4, 16, 0, 0, BASE + PE_IMPORTS);
    ADD(file, PE_OPTIONAL + 112 + 13 * 8, 4, BASE + PE_DELAYED);
    ADD(file, PE_SECTIONS + 12, 4, BASE + PE_IMPORTS, PE_NAMES + names.len - PE_IMPORTS,
        PE_IMPORTS);
    ADD(file, PE_IMPORTS + 12, 4, BASE + PE_NAMES);
    ADD(file, PE_DELAYED, 4, 1, BASE + PE_NAMES + 13);
    buf_add_zeros(file, PE_NAMES - file->len);
    buf_add(file, names);
}

static Binary read_bytes(Arena *arena, Str bytes) {
    Binary binary;
    Err err;
    assert_true(binary_read(arena, source_over(&bytes), &binary, &err));
    return binary;
}

static const char *summary(Arena *arena, Binary binary) {
    if (binary.kind == BINARY_FOREIGN || binary.kind == BINARY_DAMAGED)
        return binary.kind == BINARY_FOREIGN ? "foreign" : "damaged";
    return str_format(arena, "%s|%s|%s|%u", list_join(arena, &binary.libraries, " "),
                      list_join(arena, &binary.delayed, " "), binary.glibc ? binary.glibc : "",
                      binary.cpu_level);
}

static const struct {
    const char *about;
    void (*make)(Buf *);
    Poke change;
    const char *expected;
} cases[] = {
    {"sound ELF", make_elf, {0}, "libc.so.6 libz.so.1||2.17|3"},
    {"32-bit", make_elf, {4, 1, 1}, "foreign"},
    {"a GPU's code", make_elf, {18, 2, 190}, "foreign"},
    {"an object file", make_elf, {56, 2, 0}, "foreign"},
    {"segments past the end", make_elf, {32, 8, UINT64_MAX - 8}, "damaged"},
    {"too many segments", make_elf, {56, 2, 0xffff}, "damaged"},
    {"a segment whose end wraps", make_elf, {ELF_SEGMENTS + 8, 8, UINT64_MAX}, "damaged"},
    {"static", make_elf, {ELF_SEGMENTS + 56, 4, 0}, "|||3"},
    {"a huge dynamic segment", make_elf, {ELF_SEGMENTS + 88, 8, UINT64_MAX}, "damaged"},
    {"no table of names", make_elf, {ELF_DYNAMIC + 32, 8, 21}, "damaged"},
    {"names in no segment", make_elf, {ELF_DYNAMIC + 40, 8, 1}, "damaged"},
    {"a name whose offset wraps", make_elf, {ELF_DYNAMIC + 8, 8, UINT64_MAX}, "damaged"},
    {"a name with no end", make_elf, {ELF_NAMES + 43, 1, 'x'}, "damaged"},
    {"a name twice", make_elf, {ELF_DYNAMIC + 24, 8, 1}, "libc.so.6||2.17|3"},
    {"a weak version", make_elf, {ELF_VERSIONS + 20, 2, 2}, "libc.so.6 libz.so.1||2.3|3"},
    {"versions past the end", make_elf, {ELF_VERSIONS + 12, 4, UINT32_MAX}, "damaged"},
    {"a stale note", make_elf, {ELF_NOTE + 8, 4, 3}, "libc.so.6 libz.so.1||2.17|0"},
    {"an overlong property",
     make_elf,
     {ELF_NOTE + 20, 4, UINT32_MAX},
     "libc.so.6 libz.so.1||2.17|0"},
    {"sound PE", make_pe, {0}, "KERNEL32.dll|nvcuda.dll||0"},
    {"a DOS program", make_pe, {PE_HEADER, 1, 'N'}, "foreign"},
    {"ARM64", make_pe, {PE_HEADER + 4, 2, 0xaa64}, "foreign"},
    {"a header past the end", make_pe, {60, 4, UINT32_MAX}, "damaged"},
    {"too many sections", make_pe, {PE_HEADER + 6, 2, 0xffff}, "damaged"},
    {"a short optional header", make_pe, {PE_HEADER + 20, 2, 100}, "damaged"},
    {"a 32-bit optional header", make_pe, {PE_OPTIONAL, 2, 0x10b}, "damaged"},
    {"two directories", make_pe, {PE_OPTIONAL + 108, 4, 2}, "KERNEL32.dll|||0"},
    {"no imports", make_pe, {PE_OPTIONAL + 120, 4, 0}, "|nvcuda.dll||0"},
    {"imports in no section", make_pe, {PE_OPTIONAL + 120, 4, 1}, "damaged"},
    {"a DLL's name in no section", make_pe, {PE_DELAYED + 4, 4, UINT32_MAX}, "damaged"},
};

TEST(one_field_at_a_time) {
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(buf_free) Buf file = {0};
        cases[i].make(&file);
        poke(&file, cases[i].change);
        CHECK_TEXT(summary(arena, read_bytes(arena, buf_str(&file))), cases[i].expected,
                   cases[i].about);
    }
}

TEST(a_file_cut_anywhere_is_damaged) {
    void (*const makers[])(Buf *) = {make_elf, make_pe};
    for (size_t i = 0; i < COUNT(makers); i++) {
        AUTO(buf_free) Buf file = {0};
        makers[i](&file);
        for (size_t size = 4; size < file.len; size++)
            CHECK(read_bytes(arena, str_head(buf_str(&file), size)).kind == BINARY_DAMAGED,
                  "sample %zu, cut to %zu bytes", i, size);
    }
}

TEST(no_changed_byte_fails_the_read) {
    void (*const makers[])(Buf *) = {make_elf, make_pe};
    for (size_t i = 0; i < COUNT(makers); i++) {
        AUTO(buf_free) Buf file = {0};
        makers[i](&file);
        for (size_t bit = 0; bit < file.len * 8; bit++) {
            uint64_t byte = (unsigned char)file.ptr[bit / 8];
            poke(&file, (Poke){bit / 8, 1, byte ^ (1U << bit % 8)});
            read_bytes(arena, buf_str(&file));
            poke(&file, (Poke){bit / 8, 1, byte});
        }
    }
}

TEST(patterns) {
    static const struct {
        const char *pattern, *text;
        bool matches;
    } rows[] = {
        {"a", "a", true},          {"a", "ab", false},
        {"*", "", true},           {"a*", "a", true},
        {"*.so", "x.so.1", false}, {"*/stubs/*", "lib/stubs/x", true},
        {"ab*ba", "aba", false},   {"a**b", "ab", true},
        {"a*b*b", "ab", false},    {"libcu*.so*", "libcublas.so.12", true},
    };
    for (size_t i = 0; i < COUNT(rows); i++)
        CHECK(pattern_matches(str_from(rows[i].pattern), str_from(rows[i].text)) == rows[i].matches,
              "%s on %s", rows[i].pattern, rows[i].text);
}

RUN_TESTS(USE(one_field_at_a_time), USE(a_file_cut_anywhere_is_damaged),
          USE(no_changed_byte_fails_the_read), USE(patterns))
