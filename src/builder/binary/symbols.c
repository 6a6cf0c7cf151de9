/* The dynamic symbols of an ELF file. A GNU hash table has the hash of each that is defined, so
 * their names, which can take 60 MB, are never read. */
#include "builder/binary/formats.h"
#include "core/base/dotted.h"

enum { SYMBOL_BYTES = 24, NAME_BYTES_MAX = 1024, BINDING_GLOBAL = 1 };
#define SYMBOLS_MAX (2 * MIB)
#define NAMED_SYMBOLS_MAX (256 * KIB)

uint32_t symbol_hash(Str name) {
    uint32_t hash = 5381;
    for (size_t i = 0; i < name.len; i++)
        hash = hash * 33 + (unsigned char)name.ptr[i];
    return hash;
}

bool exports_next(Str *exports, uint32_t *hash) {
    Reader rest = reader_over(*exports);
    *hash = (uint32_t)reader_le(&rest, 4);
    *exports = rest.rest;
    return !rest.failed;
}

const char *glibc_of_cxx_version(const char *version) {
    /* The C++ runtime that the oldest common system with each glibc has. */
    static const struct {
        const char *glibc, *glibcxx, *cxxabi;
    } runtimes[] = {{"2.17", "3.4.19", "1.3.7"},  {"2.24", "3.4.22", "1.3.10"},
                    {"2.27", "3.4.24", "1.3.11"}, {"2.31", "3.4.28", "1.3.12"},
                    {"2.34", "3.4.29", "1.3.13"}, {"2.35", "3.4.30", "1.3.13"},
                    {"2.39", "3.4.33", "1.3.15"}};
    Str family, number;
    str_cut(str_from(version), "_", &family, &number);
    if (number.len == 0 || !dotted_valid(number.ptr) ||
        (!str_is(family, "GLIBCXX") && !str_is(family, "CXXABI")))
        return NULL;
    for (size_t i = 0; i < COUNT(runtimes); i++)
        if (dotted_compare(number.ptr, str_is(family, "CXXABI") ? runtimes[i].cxxabi
                                                                : runtimes[i].glibcxx) <= 0)
            return runtimes[i].glibc;
    return "2.42";
}

static bool is_lower_or_digit(char c) { return (c >= 'a' && c <= 'z') || is_digit(c); }

/* A file that was linked without libm, libpthread or libstdc++ imports their symbols with no
 * version. Python's come from the interpreter. */
static bool may_be_systems(Str name) {
    static const char *const starts[] = {"Py",   "pthread_", "sem_", "shm_", "clock_", "timer_",
                                         "aio_", "mq_",      "dl_",  "omp_", "GOMP_"};
    static const char *const of_cxx[] = {"S",   "NS",   "NKS", "TIS",  "TINS",       "TSS",
                                         "TVS", "TVNS", "TTS", "TTNS", "TVN10__cxx", "nw",
                                         "na",  "dl",   "da",  "GV"};
    bool is_cxx = str_eat(&name, "_Z");
    for (size_t i = 0; i < (is_cxx ? COUNT(of_cxx) : COUNT(starts)); i++)
        if (str_starts(name, is_cxx ? of_cxx[i] : starts[i]))
            return true;
    return !is_cxx && (str_starts(name, "_") || str_all(name, is_lower_or_digit));
}

typedef struct {
    Arena *arena;
    Source file;
    const ElfTables *tables;
    Buf imports, exports;
} SymbolReader;

static void symbol_reader_free(SymbolReader *reader) {
    buf_free(&reader->imports);
    buf_free(&reader->exports);
}

static Reader words_at(const SymbolReader *reader, uint64_t offset, uint64_t size) {
    Reader words;
    Err outside;
    return binary_record(reader->arena, reader->file, offset, size, &words, &outside)
               ? words
               : (Reader){.failed = true};
}

static void add_export(SymbolReader *reader, uint32_t hash) {
    for (unsigned shift = 0; shift < 32; shift += 8)
        buf_add_char(&reader->exports, (char)(hash >> shift));
}

/* A chain keeps no hash's lowest bit, but its bucket tells that. */
static void add_chains(SymbolReader *reader, Reader buckets, Reader chains, uint64_t first) {
    uint64_t bucket_count = buckets.rest.len / 4;
    for (uint64_t bucket = 0; bucket < bucket_count; bucket++) {
        bool is_over = reader_le(&buckets, 4) < first;
        while (!is_over && chains.rest.len > 0) {
            uint32_t link = (uint32_t)reader_le(&chains, 4);
            if ((link | 1) % bucket_count == bucket)
                add_export(reader, link | 1);
            if ((link & ~1U) % bucket_count == bucket)
                add_export(reader, link & ~1U);
            is_over = link & 1;
        }
    }
}

/* Returns how many symbols come before the hashed ones, or zero. */
static uint64_t read_gnu_hash(SymbolReader *reader) {
    Reader header = words_at(reader, reader->tables->gnu_hash, 12);
    uint64_t bucket_count = reader_le(&header, 4), first = reader_le(&header, 4);
    uint64_t buckets_at = reader->tables->gnu_hash + 16 + 8 * reader_le(&header, 4), last = 0;
    Reader buckets = words_at(reader, buckets_at, 4 * MIN(bucket_count, SYMBOLS_MAX));
    for (Reader rest = buckets; rest.rest.len > 0;) {
        uint64_t start = reader_le(&rest, 4);
        last = MAX(last, start);
    }
    if (last < first || last > SYMBOLS_MAX)
        return first;
    uint64_t chains_at = buckets_at + 4 * bucket_count;
    /* The lowest bit ends a chain. */
    for (size_t steps = 0; steps < TABLE_ROWS_MAX; steps++, last++) {
        Reader link = words_at(reader, chains_at + 4 * (last - first), 4);
        if (reader_le(&link, 4) & 1 || link.failed)
            break;
    }
    add_chains(reader, buckets, words_at(reader, chains_at, 4 * (last - first + 1)), first);
    return first;
}

static bool has_system_version(const ElfTables *tables, uint64_t version) {
    for (size_t i = 0; i < tables->system_versions.len; i++)
        if (tables->system_versions.items[i] == version)
            return true;
    return false;
}

static void add_symbol(SymbolReader *reader, uint64_t name_at, bool is_defined) {
    char bytes[NAME_BYTES_MAX];
    uint64_t offset = MIN(reader->tables->strings + name_at, reader->file.size);
    size_t size = MIN(sizeof bytes, reader->file.size - offset);
    Err outside;
    if (!source_read(reader->file, offset, bytes, size, &outside) || !memchr(bytes, '\0', size))
        return;
    Str name = str_from(bytes);
    if (is_defined)
        add_export(reader, symbol_hash(name));
    else if (!may_be_systems(name))
        buf_add(&reader->imports, (Str){name.ptr, name.len + 1});
}

void elf_read_symbols(Arena *arena, Source file, const ElfTables *tables, Binary *out) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(symbol_reader_free)
    SymbolReader reader = {.arena = &scratch, .file = file, .tables = tables};
    Reader old_hash = words_at(&reader, tables->hash + 4, tables->hash ? 4 : 0);
    uint64_t count = tables->gnu_hash ? read_gnu_hash(&reader) : reader_le(&old_hash, 4);
    count = MIN(count, NAMED_SYMBOLS_MAX);
    Reader symbols = words_at(&reader, tables->symbols, count * SYMBOL_BYTES);
    Reader versions =
        words_at(&reader, tables->symbol_versions, tables->symbol_versions ? 2 * count : 0);
    while (symbols.rest.len > 0) {
        Reader symbol = reader_over(reader_take(&symbols, SYMBOL_BYTES));
        uint64_t name_at = reader_le(&symbol, 4), binding = reader_le(&symbol, 2) >> 4 & 0xf;
        bool is_defined = reader_le(&symbol, 2) != 0;
        bool is_systems = has_system_version(tables, reader_le(&versions, 2));
        if (is_defined ? binding != 0 : binding == BINDING_GLOBAL && !is_systems)
            add_symbol(&reader, name_at, is_defined);
    }
    out->imports = (Str){str_copy(arena, buf_str(&reader.imports)), reader.imports.len};
    out->exports = (Str){str_copy(arena, buf_str(&reader.exports)), reader.exports.len};
}
