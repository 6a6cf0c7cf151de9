/* Private to the readers of nvidia-smi's output. */
#pragma once

#include "unpack/host/smi.h"

typedef enum { CELL_OTHER, CELL_INDEX, CELL_NAME, CELL_DRIVER, CELL_CAPABILITY, CELL_MEMORY } Cell;

/* A run of CSV rows. Zero is the state between runs. */
typedef struct {
    VEC(Cell) columns; /* empty without a header */
    uint64_t rows;
} SmiCsv;

/* Any may be missing from a row. */
typedef struct {
    SmiCard card;
    const char *driver;
} SmiRow;

/* False, which ends the run, if `line` is neither a header nor a row. */
bool smi_csv_line(Arena *arena, const CardTable *table, SmiCsv *csv, Str line, SmiRow *out);

/* `word` as a driver's version, or NULL. */
const char *smi_driver(Arena *arena, Str word);
/* The number that starts "24576 MiB"; zero if there is none. */
uint64_t smi_memory(Str text);
