/* ELF as the loader reads it, by segments: the System V ABI, the LSB's symbol versions, and the
 * x86-64 psABI's program properties. */
#include "builder/binary/formats.h"
#include "core/base/dotted.h"

enum {
    HEADER_BYTES = 64,
    SEGMENT_BYTES = 56,
    ENTRY_BYTES = 16,
    SYMBOL_BYTES = 24,
    NOTES_BYTES_MAX = 1024
};
enum { CLASS_64 = 2, VERSION_IS_WEAK = 2, NOTE_PROPERTIES = 5 };
enum { SEGMENT_LOAD = 1, SEGMENT_DYNAMIC = 2, SEGMENT_PROPERTIES = 0x6474e553 };
enum {
    TAG_END = 0,
    TAG_NEEDED = 1,
    TAG_STRINGS = 5,
    TAG_SYMBOLS = 6,
    TAG_VERSIONS_NEEDED = 0x6ffffffe
};
#define PROPERTY_LEVELS_NEEDED 0xc0008002

typedef struct {
    uint64_t type, offset, address, size;
} ElfSegment;

typedef struct {
    Arena *arena;
    Source file;
    VEC(ElfSegment) segments;
    uint64_t strings, symbols; /* as offsets in the file */
} Elf;

static bool read_record(const Elf *elf, uint64_t offset, size_t size, Reader *out, Err *err) {
    return binary_record(elf->arena, elf->file, offset, size, out, err);
}

/* The file's end if no segment holds it. */
static uint64_t offset_of(const Elf *elf, uint64_t address) {
    for (size_t i = 0; i < elf->segments.len; i++) {
        const ElfSegment *segment = &elf->segments.items[i];
        if (segment->type == SEGMENT_LOAD && address - segment->address < segment->size)
            return segment->offset + (address - segment->address);
    }
    return elf->file.size;
}

static bool add_name(const Elf *elf, uint64_t at, TextList *names, Err *err) {
    return binary_add_name(elf->arena, elf->file, elf->strings + MIN(at, elf->file.size), names,
                           err);
}

static bool read_versions(const Elf *elf, uint64_t offset, TextList *out, Err *err) {
    uint64_t next = 1;
    for (size_t read = 0; next != 0 && read < TABLE_ROWS_MAX; offset += next, read++) {
        Reader library, version;
        if (!read_record(elf, offset, ENTRY_BYTES, &library, err))
            return false;
        reader_take(&library, 8);
        uint64_t at = offset + reader_le(&library, 4);
        next = reader_le(&library, 4);
        for (uint64_t step = 1; step != 0 && read < TABLE_ROWS_MAX; at += step, read++) {
            if (!read_record(elf, at, ENTRY_BYTES, &version, err))
                return false;
            reader_take(&version, 4);
            bool is_weak = reader_le(&version, 4) & VERSION_IS_WEAK;
            uint64_t name = reader_le(&version, 4);
            if (!is_weak && !add_name(elf, name, out, err))
                return false;
            step = reader_le(&version, 4);
        }
    }
    return true;
}

static bool read_dynamic(Elf *elf, const ElfSegment *segment, Binary *out, Err *err) {
    Reader entries;
    uint64_t versions = 0;
    if (!read_record(elf, segment->offset, MIN(segment->size, TABLE_ROWS_MAX * ENTRY_BYTES),
                     &entries, err))
        return false;
    /* The table of names may be listed after the entries that use it. */
    for (int pass = 0; pass < 2; pass++) {
        Reader rest = entries;
        for (uint64_t tag = reader_le(&rest, 8); tag != TAG_END; tag = reader_le(&rest, 8)) {
            uint64_t value = reader_le(&rest, 8);
            if (tag == TAG_STRINGS)
                elf->strings = offset_of(elf, value);
            if (tag == TAG_SYMBOLS)
                elf->symbols = offset_of(elf, value);
            if (tag == TAG_VERSIONS_NEEDED)
                versions = offset_of(elf, value);
            if (pass == 1 && tag == TAG_NEEDED && !add_name(elf, value, &out->libraries, err))
                return false;
        }
    }
    return versions == 0 || read_versions(elf, versions, &out->versions, err);
}

/* patchelf can leave this segment pointing at other bytes, which the loader passes over too. */
static bool read_properties(const Elf *elf, const ElfSegment *segment, Binary *out, Err *err) {
    Reader note;
    if (!read_record(elf, segment->offset, MIN(segment->size, NOTES_BYTES_MAX), &note, err))
        return false;
    reader_take(&note, 4);
    uint64_t size = reader_le(&note, 4);
    if (reader_le(&note, 4) != NOTE_PROPERTIES || !str_equal(reader_take(&note, 4), STR("GNU\0")))
        return true;
    for (Reader rest = reader_over(reader_take(&note, size)); rest.rest.len > 0 && !rest.failed;) {
        uint64_t type = reader_le(&rest, 4);
        Reader data = reader_over(reader_take(&rest, (reader_le(&rest, 4) + 7) / 8 * 8));
        uint64_t levels = type == PROPERTY_LEVELS_NEEDED ? reader_le(&data, 4) : 0;
        for (unsigned level = 1; level <= 4; level++)
            if (levels >> (level - 1) & 1)
                out->cpu_level = level;
    }
    return true;
}

static bool read_segments(Elf *elf, uint64_t offset, uint64_t count, Err *err) {
    Reader table;
    if (count > TABLE_ROWS_MAX)
        return err_set(err, ERR_INTEGRITY, "it has too many segments");
    if (!read_record(elf, offset, count * SEGMENT_BYTES, &table, err))
        return false;
    for (uint64_t i = 0; i < count; i++) {
        Reader row = reader_over(reader_take(&table, SEGMENT_BYTES));
        ElfSegment segment = {.type = reader_le(&row, 8) & UINT32_MAX};
        segment.offset = reader_le(&row, 8);
        segment.address = reader_le(&row, 8);
        reader_take(&row, 8);
        segment.size = reader_le(&row, 8);
        if (segment.type == SEGMENT_LOAD &&
            segment.size > elf->file.size - MIN(segment.offset, elf->file.size))
            return err_set(err, ERR_INTEGRITY, "it is cut short");
        VEC_PUSH(elf->arena, &elf->segments, segment);
    }
    return true;
}

static const ElfSegment *find_segment(const Elf *elf, uint64_t type) {
    for (size_t i = 0; i < elf->segments.len; i++)
        if (elf->segments.items[i].type == type && elf->segments.items[i].size > 0)
            return &elf->segments.items[i];
    return NULL;
}

static const char *glibc_of(Arena *arena, const TextList *versions) {
    const char *glibc = NULL;
    for (size_t i = 0; i < versions->len; i++) {
        Str version = str_from(versions->items[i]);
        if (str_is(version, "GLIBC_ABI_DT_RELR"))
            glibc = dotted_later(glibc, "2.36");
        else if (str_eat(&version, "GLIBC_") && dotted_valid(version.ptr))
            glibc = dotted_later(glibc, dotted_series(arena, version.ptr));
    }
    return glibc;
}

static bool read_all(Elf *elf, Binary *out, Err *err) {
    Reader header;
    if (!read_record(elf, 0, HEADER_BYTES, &header, err))
        return false;
    bool is_64_bit = reader_take(&header, 18).ptr[4] == CLASS_64;
    const Platform *platform = platform_of_machine(EXECUTABLE_ELF, reader_le(&header, 2));
    reader_take(&header, 12);
    uint64_t table_offset = reader_le(&header, 8);
    reader_take(&header, 16);
    uint64_t count = reader_le(&header, 2);
    if (!platform || !is_64_bit || count == 0) /* an object file has no segments */
        return true;
    if (!read_segments(elf, table_offset, count, err))
        return false;
    const ElfSegment *dynamic = find_segment(elf, SEGMENT_DYNAMIC);
    const ElfSegment *properties = find_segment(elf, SEGMENT_PROPERTIES);
    if ((dynamic && !read_dynamic(elf, dynamic, out, err)) ||
        (properties && !read_properties(elf, properties, out, err)))
        return false;
    out->kind = BINARY_ELF;
    out->platform = platform;
    out->glibc = glibc_of(elf->arena, &out->versions);
    return true;
}

bool elf_read(Arena *arena, Source file, Binary *out, Err *err) {
    return read_all(&(Elf){.arena = arena, .file = file, .strings = file.size}, out, err);
}

/* Only a hash table would say where the symbols end. What lies past them matches no name. */
bool elf_find_function(Arena *arena, Source file, const char *name, uint64_t *offset) {
    Elf elf = {.arena = arena, .file = file, .strings = file.size};
    Reader symbol;
    Err err;
    if (!read_all(&elf, &(Binary){0}, &err) || elf.symbols == 0)
        return false;
    for (size_t i = 0; i < TABLE_ROWS_MAX && read_record(&elf, elf.symbols + i * SYMBOL_BYTES,
                                                         SYMBOL_BYTES, &symbol, &err);
         i++) {
        uint64_t name_at = elf.strings + reader_le(&symbol, 4);
        bool is_defined = reader_le(&symbol, 4) >> 16 != 0;
        *offset = offset_of(&elf, reader_le(&symbol, 8));
        if (is_defined && binary_has_name_at(arena, file, name_at, name))
            return true;
    }
    return false;
}
