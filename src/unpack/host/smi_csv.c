#include "unpack/host/smi_reading.h"

#include "core/base/dotted.h"

typedef VEC(Str) Cells;

const char *smi_driver(Arena *arena, Str word) {
    const char *text = str_copy(arena, word);
    return dotted_valid(text) && dotted_parts(text) > 1 && dotted_part(text, 0) >= 100 ? text
                                                                                       : NULL;
}

uint64_t smi_memory(Str text) {
    uint64_t mib = 0;
    text = str_trim(text);
    return str_to_u64(str_take_while(&text, is_digit), &mib) && mib <= UINT32_MAX ? mib : 0;
}

/* A spreadsheet may have added quotes, or chosen another separator. */
static Cells split(Arena *arena, Str line) {
    Cells cells = {0};
    for (Str cell; str_next_word(&line, ",;\t", &cell);)
        VEC_PUSH(arena, &cells, str_trim(str_from(str_replace(arena, cell, "\"", ""))));
    return cells;
}

static Cell column_called(Arena *arena, Str typed) {
    static const struct {
        const char *title;
        Cell kind;
    } titles[] = {
        {"index", CELL_INDEX},         {"name", CELL_NAME},
        {"gpu_name", CELL_NAME},       {"driver_version", CELL_DRIVER},
        {"kmd_version", CELL_DRIVER},  {"compute_cap", CELL_CAPABILITY},
        {"memory.total", CELL_MEMORY},
    };
    const char *title = str_replace(arena, str_trim(str_take_until(&typed, "[")), " ", "_");
    for (size_t i = 0; i < COUNT(titles); i++)
        if (str_is_any_case(str_from(title), titles[i].title))
            return titles[i].kind;
    return CELL_OTHER;
}

static bool read_header(Arena *arena, const Cells *cells, SmiCsv *csv) {
    SmiCsv header = {0};
    bool useful = false;
    for (size_t i = 0; i < cells->len; i++) {
        Cell kind = column_called(arena, cells->items[i]);
        /* An echoed command has the same words, after --query-gpu=. */
        if (str_has(cells->items[i], "="))
            return false;
        useful |= kind == CELL_NAME || kind == CELL_DRIVER || kind == CELL_CAPABILITY;
        VEC_PUSH(arena, &header.columns, kind);
    }
    if (useful)
        *csv = header;
    return useful;
}

static bool is_branded(Str cell) {
    return str_starts(cell, "NVIDIA ") || str_starts(cell, "GeForce ") ||
           str_starts(cell, "Tesla ") || str_starts(cell, "Quadro ") || str_starts(cell, "GRID ");
}

static bool is_model_char(char c) { return is_alnum(c) || is_one_of(c, " -()"); }

/* Two letters are too few: "P4" is also a performance state. */
static bool is_known_name(const CardTable *table, Str cell) {
    AUTO(arena_free) Arena scratch = {0};
    return cell.len > 2 && is_letter(cell.ptr[0]) && str_all(cell, is_model_char) &&
           card_identify(&scratch, table, str_copy(&scratch, cell)).compute_capability;
}

static Cell guess_column(Arena *arena, const CardTable *table, Str cell) {
    const char *text = str_copy(arena, cell);
    /* Without units, a power limit such as 300.00 looks like a driver. */
    if (smi_driver(arena, cell))
        return dotted_part(text, 0) >= 300 && !str_ends(cell, ".00") ? CELL_DRIVER : CELL_OTHER;
    if (dotted_valid(text))
        return card_identify(arena, table, text).name ? CELL_OTHER : CELL_CAPABILITY;
    if (str_ends(cell, "MiB") && smi_memory(cell) > 0)
        return CELL_MEMORY;
    return is_branded(cell) || is_known_name(table, cell) ? CELL_NAME : CELL_OTHER;
}

static void take_cell(Arena *arena, Cell kind, Str cell, SmiRow *row) {
    const char *text = str_copy(arena, cell);
    uint64_t index = 0;
    if (kind == CELL_INDEX && str_to_u64(cell, &index))
        row->card.index = index;
    if (kind == CELL_NAME && !row->card.card.name && is_alnum(text[0]))
        row->card.card.name = text;
    if (kind == CELL_DRIVER && !row->driver)
        row->driver = smi_driver(arena, cell);
    if (kind == CELL_CAPABILITY && dotted_valid(text) && dotted_parts(text) == 2)
        row->card.card.compute_capability = text;
    if (kind == CELL_MEMORY) /* of total, used and free, the largest */
        row->card.memory_mib = MAX(row->card.memory_mib, smi_memory(cell));
}

bool smi_csv_line(Arena *arena, const CardTable *table, SmiCsv *csv, Str line, SmiRow *out) {
    Cells cells = split(arena, line);
    *out = (SmiRow){0};
    if (read_header(arena, &cells, csv))
        return true;
    bool titled = cells.len > 1 && cells.len == csv->columns.len;
    SmiRow row = {.card.index = csv->rows};
    for (size_t i = 0; i < cells.len; i++) {
        Cell kind = titled ? csv->columns.items[i] : guess_column(arena, table, cells.items[i]);
        take_cell(arena, kind, cells.items[i], &row);
    }
    /* Prose can start with "NVIDIA" too, so a strange name needs a header or a figure beside it. */
    const char *name = row.card.card.name;
    bool announced = cells.len == csv->columns.len || row.card.memory_mib > 0;
    if (!row.driver && !row.card.card.compute_capability &&
        !(name && (announced || is_known_name(table, str_from(name))))) {
        *csv = (SmiCsv){0};
        return false;
    }
    csv->rows++;
    *out = row;
    return true;
}
