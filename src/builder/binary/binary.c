#include "builder/binary/formats.h"

enum { NAME_BYTES_MAX = 1024 };
/* A file with more is a large library, and no extension module. */
#define CONSTANTS_BYTES_MAX (8 * MIB)

bool binary_record(Arena *arena, Source file, uint64_t offset, size_t size, Reader *out, Err *err) {
    *out = (Reader){0};
    return source_load(arena, file, offset, size, &out->rest, err);
}

bool binary_add_name(Arena *arena, Source file, uint64_t offset, TextList *names, Err *err) {
    char name[NAME_BYTES_MAX];
    size_t size = MIN(sizeof name, file.size - MIN(offset, file.size));
    if (!source_read(file, offset, name, size, err))
        return false;
    if (size == 0 || !memchr(name, '\0', size))
        return err_set(err, ERR_INTEGRITY, "a name in it has no end");
    if (name[0] && !list_has(names, name))
        list_add(arena, names, str_copy(arena, str_from(name)));
    return true;
}

static bool agrees_with(Str start, Str magic) {
    return str_equal(str_head(start, magic.len), str_head(magic, start.len));
}

bool binary_may_start(Str start) {
    return agrees_with(start, STR(ELF_MAGIC)) || agrees_with(start, STR(PE_MAGIC));
}

/* numpy's import_array() looks its table up by name, and from numpy 2 on tries the new name first.
 * pybind11 from 2.12 on asks for numpy's version. */
static NumpyAbi numpy_abi_of(Source constants) {
    AUTO(arena_free) Arena scratch = {0};
    Str text;
    Err unreadable;
    if (constants.size > CONSTANTS_BYTES_MAX ||
        !source_load(&scratch, constants, 0, constants.size, &text, &unreadable) ||
        !str_has(text, "_ARRAY_API"))
        return NUMPY_UNUSED;
    if (str_has(text, "numpy._core") || str_has(text, "NumpyVersion"))
        return NUMPY_ANY;
    return str_has(text, "numpy.core.multiarray") || str_has(text, "numpy.core._multiarray_umath")
               ? NUMPY_ONLY_1
               : NUMPY_UNUSED;
}

static void read_sections(Arena *arena, Source file, Binary *out) {
    bool is_elf = out->kind == BINARY_ELF;
    bool (*find)(Arena *, Source, const char *, Source *) =
        is_elf ? elf_find_section : pe_find_section;
    Source section;
    if (find(arena, file, is_elf ? ".nv_fatbin" : ".nv_fatb", &section))
        out->gpu = gpu_code_read(arena, section);
    if (find(arena, file, is_elf ? ".rodata" : ".rdata", &section))
        out->numpy = numpy_abi_of(section);
}

bool binary_read(Arena *arena, Source file, Binary *out, Err *err) {
    Str start;
    *out = (Binary){.kind = BINARY_FOREIGN};
    if (!source_load(arena, file, 0, MIN(file.size, strlen(ELF_MAGIC)), &start, err))
        return false;
    bool sound = str_is(start, ELF_MAGIC)
                     ? elf_read(arena, file, out, err)
                     : !str_starts(start, PE_MAGIC) || pe_read(arena, file, out, err);
    if (!sound)
        *out = (Binary){.kind = BINARY_DAMAGED};
    if (out->platform)
        read_sections(arena, file, out);
    return sound || err->kind == ERR_INTEGRITY;
}

bool binary_has_name_at(Arena *arena, Source file, uint64_t offset, const char *name) {
    Str found, terminated = {name, strlen(name) + 1};
    Err outside;
    return source_load(arena, file, offset, terminated.len, &found, &outside) &&
           str_equal(found, terminated);
}

uint64_t binary_constant(Source file, const char *function) {
    enum { MOV_EAX = 0xb8, RET = 0xc3, CODE_BYTES = 10 };
    AUTO(arena_free) Arena scratch = {0};
    uint64_t offset = 0;
    Reader code;
    Err outside;
    if (!(elf_find_function(&scratch, file, function, &offset) ||
          pe_find_function(&scratch, file, function, &offset)) ||
        !binary_record(&scratch, file, offset, MIN(CODE_BYTES, file.size - offset), &code,
                       &outside))
        return 0;
    str_eat(&code.rest, "\xf3\x0f\x1e\xfa"); /* endbr64 */
    bool is_move = reader_le(&code, 1) == MOV_EAX;
    uint64_t value = reader_le(&code, 4);
    return is_move && reader_le(&code, 1) == RET ? value : 0;
}

static TextList copy_names(Arena *arena, const TextList *names) {
    TextList copy = {ARENA_NEW(arena, const char *, names->len), names->len, names->len};
    for (size_t i = 0; i < names->len; i++)
        copy.items[i] = str_copy(arena, str_from(names->items[i]));
    return copy;
}

static const char *copy_optional(Arena *arena, const char *text) {
    return text ? str_copy(arena, str_from(text)) : NULL;
}

Binary *binary_copy(Arena *arena, const Binary *binary) {
    Binary *copy = ARENA_NEW(arena, Binary, 1);
    *copy = *binary;
    TextList *lists[] = {&copy->libraries, &copy->delayed,          &copy->run_paths,
                         &copy->versions,  &copy->defined_versions, &copy->gpu.kernels,
                         &copy->gpu.ptx,   &copy->gpu.exact};
    for (size_t i = 0; i < COUNT(lists); i++)
        *lists[i] = copy_names(arena, lists[i]);
    copy->glibc = copy_optional(arena, binary->glibc);
    copy->gpu.cuda = copy_optional(arena, binary->gpu.cuda);
    copy->gpu.ptx_cuda = copy_optional(arena, binary->gpu.ptx_cuda);
    copy->imports.ptr = str_copy(arena, binary->imports);
    copy->exports.ptr = str_copy(arena, binary->exports);
    return copy;
}
