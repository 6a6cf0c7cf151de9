/* ELF as the loader reads it, by segments: the System V ABI, the LSB's symbol versions, and the
 * x86-64 psABI's program properties. */
#include "builder/binary/formats.h"
#include "core/base/dotted.h"

enum {
    HEADER_BYTES = 64,
    SEGMENT_BYTES = 56,
    ENTRY_BYTES = 16,
    SYMBOL_BYTES = 24,
    SECTION_BYTES = 64,
    RUN_PATH_BYTES_MAX = 16384,
    NOTES_BYTES_MAX = 1024
};
enum { CLASS_64 = 2, VERSION_IS_WEAK = 2, NOTE_PROPERTIES = 5 };
enum { SEGMENT_LOAD = 1, SEGMENT_DYNAMIC = 2, SEGMENT_PROPERTIES = 0x6474e553 };
enum {
    TAG_END = 0,
    TAG_NEEDED = 1,
    TAG_HASH = 4,
    TAG_STRINGS = 5,
    TAG_SYMBOLS = 6,
    TAG_RPATH = 15,
    TAG_RUNPATH = 29,
    TAG_GNU_HASH = 0x6ffffef5,
    TAG_SYMBOL_VERSIONS = 0x6ffffff0,
    TAG_VERSIONS_DEFINED = 0x6ffffffc,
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
    ElfTables tables;
    uint64_t versions_needed, versions_defined;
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
    return binary_add_name(elf->arena, elf->file, elf->tables.strings + MIN(at, elf->file.size),
                           names, err);
}

static void note_version(Elf *elf, const char *library, const char *name, uint64_t index,
                         Binary *out) {
    Str version = str_from(name);
    if (str_starts(version, "GLIBC") || str_starts(version, "CXXABI") ||
        str_starts(version, "GCC_"))
        VEC_PUSH(elf->arena, &elf->tables.system_versions, index);
    if (str_is(version, "GLIBC_ABI_DT_RELR"))
        out->glibc = dotted_later(out->glibc, "2.36");
    else if (!str_eat(&version, "GLIBC_"))
        list_add(elf->arena, &out->versions, str_format(elf->arena, "%s %s", library, name));
    else if (dotted_valid(version.ptr))
        out->glibc = dotted_later(out->glibc, dotted_series(elf->arena, version.ptr));
}

static bool read_versions_needed(Elf *elf, Binary *out, Err *err) {
    uint64_t offset = elf->versions_needed, next = offset != 0;
    for (size_t read = 0; next != 0 && read < TABLE_ROWS_MAX; offset += next, read++) {
        Reader library, version;
        TextList file = {0};
        if (!read_record(elf, offset, ENTRY_BYTES, &library, err))
            return false;
        reader_take(&library, 4);
        if (!add_name(elf, reader_le(&library, 4), &file, err))
            return false;
        uint64_t at = offset + reader_le(&library, 4);
        next = reader_le(&library, 4);
        for (uint64_t step = 1; step != 0 && read < TABLE_ROWS_MAX; at += step, read++) {
            TextList name = {0};
            if (!read_record(elf, at, ENTRY_BYTES, &version, err))
                return false;
            reader_take(&version, 4);
            bool is_weak = reader_le(&version, 2) & VERSION_IS_WEAK;
            uint64_t index = reader_le(&version, 2), name_at = reader_le(&version, 4);
            if (!is_weak && !add_name(elf, name_at, &name, err))
                return false;
            if (name.len > 0)
                note_version(elf, file.len > 0 ? file.items[0] : "", name.items[0], index, out);
            step = reader_le(&version, 4);
        }
    }
    return true;
}

static bool read_versions_defined(const Elf *elf, Binary *out, Err *err) {
    uint64_t offset = elf->versions_defined, next = offset != 0;
    for (size_t read = 0; next != 0 && read < TABLE_ROWS_MAX; offset += next, read++) {
        Reader version, name;
        if (!read_record(elf, offset + 12, 8, &version, err) ||
            !read_record(elf, offset + reader_le(&version, 4), 4, &name, err))
            return false;
        if (!add_name(elf, reader_le(&name, 4), &out->defined_versions, err))
            return false;
        next = reader_le(&version, 4);
    }
    return true;
}

/* A RUNPATH replaces the RPATH. */
static bool read_run_path(const Elf *elf, uint64_t at, bool is_runpath, Binary *out, Err *err) {
    uint64_t offset = MIN(elf->tables.strings + MIN(at, elf->file.size), elf->file.size);
    Reader text;
    if (out->has_runpath)
        return true;
    if (!read_record(elf, offset, MIN(elf->file.size - offset, RUN_PATH_BYTES_MAX), &text, err))
        return false;
    out->has_runpath = is_runpath;
    out->run_paths = (TextList){0};
    for (Str rest = str_from(text.rest.ptr), folder; str_next_word(&rest, ":", &folder);)
        list_add(elf->arena, &out->run_paths, str_copy(elf->arena, folder));
    return true;
}

static void note_table(Elf *elf, uint64_t tag, uint64_t address) {
    const struct {
        uint64_t tag, *offset;
    } tables[] = {{TAG_STRINGS, &elf->tables.strings},
                  {TAG_SYMBOLS, &elf->tables.symbols},
                  {TAG_HASH, &elf->tables.hash},
                  {TAG_GNU_HASH, &elf->tables.gnu_hash},
                  {TAG_SYMBOL_VERSIONS, &elf->tables.symbol_versions},
                  {TAG_VERSIONS_NEEDED, &elf->versions_needed},
                  {TAG_VERSIONS_DEFINED, &elf->versions_defined}};
    for (size_t i = 0; i < COUNT(tables); i++)
        if (tables[i].tag == tag)
            *tables[i].offset = offset_of(elf, address);
}

static bool read_dynamic(Elf *elf, const ElfSegment *segment, Binary *out, Err *err) {
    Reader entries;
    if (!read_record(elf, segment->offset, MIN(segment->size, TABLE_ROWS_MAX * ENTRY_BYTES),
                     &entries, err))
        return false;
    /* The table of names may be listed after the entries that use it. */
    Reader rest = entries;
    for (uint64_t tag = reader_le(&rest, 8); tag != TAG_END; tag = reader_le(&rest, 8))
        note_table(elf, tag, reader_le(&rest, 8));
    for (uint64_t tag = reader_le(&entries, 8); tag != TAG_END; tag = reader_le(&entries, 8)) {
        uint64_t value = reader_le(&entries, 8);
        if (tag == TAG_NEEDED && !add_name(elf, value, &out->libraries, err))
            return false;
        if ((tag == TAG_RPATH || tag == TAG_RUNPATH) &&
            !read_run_path(elf, value, tag == TAG_RUNPATH, out, err))
            return false;
    }
    return read_versions_needed(elf, out, err) && read_versions_defined(elf, out, err);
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
    return true;
}

bool elf_read(Arena *arena, Source file, Binary *out, Err *err) {
    Elf elf = {.arena = arena, .file = file, .tables.strings = file.size};
    if (!read_all(&elf, out, err))
        return false;
    if (elf.tables.symbols)
        elf_read_symbols(arena, file, &elf.tables, out);
    return true;
}

bool elf_find_section(Arena *arena, Source file, const char *name, Source *out) {
    enum { TABLE_AT = 40, PLACE_AT = 24, TYPE_WITH_BYTES = 1 };
    Reader header, table;
    Err outside;
    if (!binary_record(arena, file, TABLE_AT, HEADER_BYTES - TABLE_AT, &header, &outside))
        return false;
    uint64_t offset = reader_le(&header, 8);
    reader_take(&header, 12);
    uint64_t count = reader_le(&header, 2), names_index = reader_le(&header, 2);
    if (count > TABLE_ROWS_MAX ||
        !binary_record(arena, file, offset, count * SECTION_BYTES, &table, &outside))
        return false;
    Reader of_names = reader_over(str_skip(table.rest, names_index * SECTION_BYTES + PLACE_AT));
    uint64_t names = reader_le(&of_names, 8);
    while (table.rest.len > 0) {
        Reader row = reader_over(reader_take(&table, SECTION_BYTES));
        uint64_t name_at = names + reader_le(&row, 4), type = reader_le(&row, 4);
        reader_take(&row, PLACE_AT - 8);
        uint64_t start = reader_le(&row, 8);
        if (type == TYPE_WITH_BYTES && binary_has_name_at(arena, file, name_at, name))
            return source_slice(file, start, reader_le(&row, 8), out, &outside);
    }
    return false;
}

/* Only a hash table would say where the symbols end. What lies past them matches no name. */
bool elf_find_function(Arena *arena, Source file, const char *name, uint64_t *offset) {
    Elf elf = {.arena = arena, .file = file, .tables.strings = file.size};
    Reader symbol;
    Err err;
    if (!read_all(&elf, &(Binary){0}, &err) || elf.tables.symbols == 0)
        return false;
    for (size_t i = 0;
         i < TABLE_ROWS_MAX &&
         read_record(&elf, elf.tables.symbols + i * SYMBOL_BYTES, SYMBOL_BYTES, &symbol, &err);
         i++) {
        uint64_t name_at = elf.tables.strings + reader_le(&symbol, 4);
        bool is_defined = reader_le(&symbol, 4) >> 16 != 0;
        *offset = offset_of(&elf, reader_le(&symbol, 8));
        if (is_defined && binary_has_name_at(arena, file, name_at, name))
            return true;
    }
    return false;
}
