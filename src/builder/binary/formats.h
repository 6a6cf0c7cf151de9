/* Private to binary: the readers behind binary_read. Bad bytes fail with ERR_INTEGRITY. */
#pragma once

#include "builder/binary/binary.h"
#include "core/base/reader.h"

#define ELF_MAGIC "\177ELF"
#define PE_MAGIC "MZ"
/* No table is followed further, so that one which loops still ends. */
#define TABLE_ROWS_MAX 4096

MUST_USE bool elf_read(Arena *arena, Source file, Binary *out, Err *err);
MUST_USE bool pe_read(Arena *arena, Source file, Binary *out, Err *err);

/* Where the code of an exported function lies in the file. False if that cannot be found. */
bool elf_find_function(Arena *arena, Source file, const char *name, uint64_t *offset);
bool pe_find_function(Arena *arena, Source file, const char *name, uint64_t *offset);

/* False if there is no such section, or if the file's list of them is unsound. */
bool elf_find_section(Arena *arena, Source file, const char *name, Source *out);
bool pe_find_section(Arena *arena, Source file, const char *name, Source *out);

/* Where an ELF file's tables are; zero for one that it lacks. */
typedef struct {
    uint64_t strings, symbols, gnu_hash, hash, symbol_versions;
    VEC(uint64_t) system_versions; /* the indexes of glibc's, libgcc's and libstdc++'s */
} ElfTables;

/* Fills in `imports` and `exports`, unless the tables are unsound. */
void elf_read_symbols(Arena *arena, Source file, const ElfTables *tables, Binary *out);
/* What is unsound in the section counts as its end. */
GpuCode gpu_code_read(Arena *arena, Source section);

bool binary_has_name_at(Arena *arena, Source file, uint64_t offset, const char *name);
MUST_USE bool binary_record(Arena *arena, Source file, uint64_t offset, size_t size, Reader *out,
                            Err *err);
/* Adds the terminated name at `offset`, unless `names` has it. */
MUST_USE bool binary_add_name(Arena *arena, Source file, uint64_t offset, TextList *names,
                              Err *err);
