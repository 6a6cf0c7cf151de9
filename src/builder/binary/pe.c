/* The imports of a Windows program or DLL, from Microsoft's "PE Format". */
#include "builder/binary/formats.h"

enum { SIGNATURE_POINTER = 0x3c, HEADER_BYTES = 24, SECTION_BYTES = 40, DIRECTORY_BYTES = 8 };
enum { MAGIC_PE32_PLUS = 0x20b, DIRECTORY_COUNT_AT = 108 };

typedef struct {
    const char *name;
    uint64_t address, size, offset;
} Section;

typedef struct {
    Arena *arena;
    Source file;
    VEC(Section) sections;
    Str directories;
} Pe;

/* A list of DLLs, which ends at a row with no name. */
typedef struct {
    size_t directory, row_bytes, name_at;
} Table;

static const Table imports = {.directory = 1, .row_bytes = 20, .name_at = 12};
static const Table delay_imports = {.directory = 13, .row_bytes = 32, .name_at = 4};

/* The file's end if no section holds it. */
static uint64_t offset_of(const Pe *pe, uint64_t address) {
    for (size_t i = 0; i < pe->sections.len; i++) {
        const Section *section = &pe->sections.items[i];
        if (address - section->address < section->size)
            return section->offset + (address - section->address);
    }
    return pe->file.size;
}

static bool read_table(const Pe *pe, const Table *table, TextList *out, Err *err) {
    Reader directory = reader_over(str_skip(pe->directories, table->directory * DIRECTORY_BYTES));
    uint64_t address = reader_le(&directory, 4);
    for (size_t i = 0; address != 0 && i < TABLE_ROWS_MAX; i++, address += table->row_bytes) {
        Reader row;
        if (!binary_record(pe->arena, pe->file, offset_of(pe, address), table->row_bytes, &row,
                           err))
            return false;
        reader_take(&row, table->name_at);
        uint64_t name = reader_le(&row, 4);
        if (name == 0)
            break;
        if (!binary_add_name(pe->arena, pe->file, offset_of(pe, name), out, err))
            return false;
    }
    return true;
}

static bool read_sections(Pe *pe, uint64_t offset, uint64_t count, Err *err) {
    Reader table;
    if (count > TABLE_ROWS_MAX)
        return err_set(err, ERR_INTEGRITY, "it has too many sections");
    if (!binary_record(pe->arena, pe->file, offset, count * SECTION_BYTES, &table, err))
        return false;
    for (uint64_t i = 0; i < count; i++) {
        Reader row = reader_over(reader_take(&table, SECTION_BYTES));
        Section section = {.name = str_copy(pe->arena, str_head(reader_take(&row, 12), 8))};
        section.address = reader_le(&row, 4);
        section.size = reader_le(&row, 4);
        section.offset = reader_le(&row, 4);
        if (section.size > pe->file.size - MIN(section.offset, pe->file.size))
            return err_set(err, ERR_INTEGRITY, "it is cut short");
        VEC_PUSH(pe->arena, &pe->sections, section);
    }
    return true;
}

static bool read_all(Pe *pe, Binary *out, Err *err) {
    Arena *arena = pe->arena;
    Source file = pe->file;
    Reader pointer, header, optional;
    if (!binary_record(arena, file, SIGNATURE_POINTER, 4, &pointer, err))
        return false;
    uint64_t start = reader_le(&pointer, 4);
    if (!binary_record(arena, file, start, HEADER_BYTES, &header, err))
        return false;
    bool is_pe = str_equal(reader_take(&header, 4), STR("PE\0\0"));
    const Platform *platform = platform_of_machine(EXECUTABLE_PE, reader_le(&header, 2));
    if (!is_pe || !platform)
        return true;
    uint64_t section_count = reader_le(&header, 2);
    reader_take(&header, 12);
    uint64_t optional_size = reader_le(&header, 2);
    if (!binary_record(arena, file, start + HEADER_BYTES, optional_size, &optional, err))
        return false;
    uint64_t magic = reader_le(&optional, 2);
    reader_take(&optional, DIRECTORY_COUNT_AT - 2);
    uint64_t directory_count = reader_le(&optional, 4);
    if (magic != MAGIC_PE32_PLUS || optional.failed)
        return err_set(err, ERR_INTEGRITY, "its optional header is not that of a 64-bit file");
    pe->directories = str_head(optional.rest, directory_count * DIRECTORY_BYTES);
    out->kind = BINARY_PE;
    out->platform = platform;
    return read_sections(pe, start + HEADER_BYTES + optional_size, section_count, err) &&
           read_table(pe, &imports, &out->libraries, err) &&
           read_table(pe, &delay_imports, &out->delayed, err);
}

bool pe_read(Arena *arena, Source file, Binary *out, Err *err) {
    return read_all(&(Pe){.arena = arena, .file = file}, out, err);
}

bool pe_find_section(Arena *arena, Source file, const char *name, Source *out) {
    Pe pe = {.arena = arena, .file = file};
    Err unsound;
    if (!read_all(&pe, &(Binary){0}, &unsound))
        return false;
    for (const Section *section = pe.sections.items; section != VEC_END(&pe.sections); section++)
        if (text_equal(section->name, name))
            return source_slice(file, section->offset, section->size, out, &unsound);
    return false;
}

/* Zero if it lies outside the file. */
static uint64_t number_at(const Pe *pe, uint64_t address, size_t bytes) {
    Reader field;
    Err outside;
    return binary_record(pe->arena, pe->file, offset_of(pe, address), bytes, &field, &outside)
               ? reader_le(&field, bytes)
               : 0;
}

bool pe_find_function(Arena *arena, Source file, const char *name, uint64_t *offset) {
    enum { COUNT_AT = 24, FUNCTIONS_AT = 28, NAMES_AT = 32, ORDINALS_AT = 36 };
    Pe pe = {.arena = arena, .file = file};
    Err err;
    if (!read_all(&pe, &(Binary){0}, &err))
        return false;
    Reader directory = reader_over(pe.directories);
    uint64_t exports = reader_le(&directory, 4), names = number_at(&pe, exports + NAMES_AT, 4);
    uint64_t count = exports ? MIN(number_at(&pe, exports + COUNT_AT, 4), TABLE_ROWS_MAX) : 0;
    for (uint64_t i = 0; i < count; i++) {
        if (!binary_has_name_at(arena, file, offset_of(&pe, number_at(&pe, names + 4 * i, 4)),
                                name))
            continue;
        uint64_t ordinal = number_at(&pe, number_at(&pe, exports + ORDINALS_AT, 4) + 2 * i, 2);
        *offset = offset_of(
            &pe, number_at(&pe, number_at(&pe, exports + FUNCTIONS_AT, 4) + 4 * ordinal, 4));
        return true;
    }
    return false;
}
