/* NVIDIA's fat binaries. The layout is not documented; docs/reference/link-check.md has what is
 * known. */
#include "builder/binary/formats.h"
#include "core/base/dotted.h"

#include <inttypes.h>
#include <lz4.h>
#include <zstd.h>

#define CONTAINER_MAGIC 0xba55ed50
#define CUBIN_BYTES_MAX (8 * MIB)
enum { CONTAINER_BYTES = 16, ENTRY_BYTES = 64, PADDING_BYTES_MAX = 4096, ARCH_LIMIT = 256 };
enum { ENTRY_PTX = 1, ENTRY_CUBIN = 2 };
enum { IS_LZ4 = 0x2000, IS_ZSTD = 0x8000, IS_EXACT = 0x100000, IS_FOR_FAMILY = 0x200000 };
typedef enum { RUNS_ON_FAMILY, RUNS_ON_ONE_CARD, RUNS_ON_LATER, REACH_COUNT } Reach;

typedef struct {
    uint64_t kind, offset, size, compressed_size, plain_size, flags, arch;
    uint64_t isa; /* of PTX: 8.4 is 84 */
} FatbinEntry;

typedef struct {
    Source section;
    size_t containers; /* that are not empty */
    struct {
        size_t containers, last;
    } seen[REACH_COUNT][ARCH_LIMIT];
    uint64_t isa;
    FatbinEntry smallest_cubin;
} FatbinTally;

static bool read_bytes(Source section, uint64_t offset, char *bytes, size_t size, Reader *out) {
    Err outside;
    *out = reader_over((Str){bytes, size});
    return source_read(section, offset, bytes, size, &outside);
}

static bool read_entry(Source section, uint64_t at, FatbinEntry *out) {
    char bytes[ENTRY_BYTES];
    Reader header;
    if (!read_bytes(section, at, bytes, sizeof bytes, &header))
        return false;
    out->kind = reader_le(&header, 4) & UINT16_MAX;
    uint64_t header_size = reader_le(&header, 4);
    out->offset = at + header_size;
    out->size = reader_le(&header, 8);
    out->compressed_size = reader_le(&header, 8) & UINT32_MAX;
    uint64_t minor = reader_le(&header, 2);
    out->isa = 10 * reader_le(&header, 2) + MIN(minor, 9);
    out->arch = reader_le(&header, 4);
    reader_take(&header, 8);
    out->flags = reader_le(&header, 8);
    reader_take(&header, 8);
    out->plain_size = out->flags & (IS_LZ4 | IS_ZSTD) ? reader_le(&header, 8) : out->size;
    return header_size >= ENTRY_BYTES && out->size <= section.size;
}

static void count_entry(FatbinTally *tally, const FatbinEntry *entry) {
    bool is_ptx = entry->kind == ENTRY_PTX;
    if ((!is_ptx && entry->kind != ENTRY_CUBIN) || entry->arch >= ARCH_LIMIT)
        return;
    Reach reach = entry->flags & IS_EXACT                     ? RUNS_ON_ONE_CARD
                  : is_ptx && !(entry->flags & IS_FOR_FAMILY) ? RUNS_ON_LATER
                                                              : RUNS_ON_FAMILY;
    if (tally->seen[reach][entry->arch].last != tally->containers)
        tally->seen[reach][entry->arch].containers++;
    tally->seen[reach][entry->arch].last = tally->containers;
    if (is_ptx)
        tally->isa = MAX(tally->isa, entry->isa);
    else if (!tally->smallest_cubin.size || entry->plain_size < tally->smallest_cubin.plain_size)
        tally->smallest_cubin = *entry;
}

/* In a PE file, zeros pad each container. */
static void count_containers(FatbinTally *tally) {
    char bytes[CONTAINER_BYTES];
    Reader header;
    for (uint64_t at = 0, padding = 0;
         padding < PADDING_BYTES_MAX &&
         read_bytes(tally->section, at, bytes, sizeof bytes, &header);) {
        uint64_t start = reader_le(&header, 8), size = reader_le(&header, 8);
        if (start == 0) {
            at += 8;
            padding += 8;
            continue;
        }
        if ((start & UINT32_MAX) != CONTAINER_MAGIC || size > tally->section.size)
            return;
        at += CONTAINER_BYTES;
        tally->containers += size > 0;
        FatbinEntry entry;
        for (uint64_t next = at; next < at + size && read_entry(tally->section, next, &entry);
             next = entry.offset + entry.size)
            count_entry(tally, &entry);
        at += size;
        padding = 0;
    }
}

static Str decompressed(Arena *arena, Source section, const FatbinEntry *entry) {
    Str stored;
    Err outside;
    if (entry->plain_size > CUBIN_BYTES_MAX || entry->size > CUBIN_BYTES_MAX ||
        !source_load(arena, section, entry->offset, entry->size, &stored, &outside))
        return STR("");
    if (!(entry->flags & (IS_LZ4 | IS_ZSTD)))
        return stored;
    char *plain = ARENA_NEW(arena, char, entry->plain_size);
    stored = str_head(stored, entry->compressed_size);
    if (entry->flags & IS_LZ4) {
        int size = LZ4_decompress_safe(stored.ptr, plain, (int)stored.len, (int)entry->plain_size);
        return (Str){plain, (size_t)MAX(size, 0)};
    }
    size_t size = ZSTD_decompress(plain, entry->plain_size, stored.ptr, stored.len);
    return (Str){plain, ZSTD_isError(size) ? 0 : size};
}

/* A cubin is an ELF file. Up to its ABI 7, e_version is the toolkit's; later ones have a note. */
static const char *cuda_of_cubin(Arena *arena, Source section, const FatbinEntry *entry) {
    enum { ABI_AT = 8, VERSION_AT = 20, OLDEST = 70, NEWEST = 139 };
    AUTO(arena_free) Arena scratch = {0};
    Str cubin = decompressed(&scratch, section, entry), before, after;
    if (!str_starts(cubin, ELF_MAGIC) || cubin.len < ENTRY_BYTES)
        return NULL;
    Reader field = reader_over(str_skip(cubin, VERSION_AT));
    uint64_t version = reader_le(&field, 4);
    if (cubin.ptr[ABI_AT] <= 7 && version >= OLDEST && version <= NEWEST)
        return str_format(arena, "%" PRIu64 ".%" PRIu64, version / 10, version % 10);
    const char *release =
        str_cut(cubin, "release ", &before, &after) ? dotted_take(&scratch, &after) : NULL;
    return dotted_parts(release) == 2 ? str_copy(arena, str_from(release)) : NULL;
}

/* From the release history in NVIDIA's "PTX ISA". Since CUDA 11 it is nearly the toolkit's own
 * number, less four. */
static const char *cuda_of_isa(Arena *arena, uint64_t isa) {
    static const char *const sixes[] = {"9.0", "9.1", "9.2", "10.0", "10.1", "10.2"};
    if (isa < 70)
        return isa >= 60 && isa - 60 < COUNT(sixes) ? sixes[isa - 60] : NULL;
    uint64_t minor = isa % 10 + (isa >= 86 && isa <= 88);
    return str_format(arena, "%" PRIu64 ".%" PRIu64, isa / 10 + 4, minor);
}

/* A card that fewer than one container in a hundred is for has only some helper's code. */
static bool is_served(const FatbinTally *tally, Reach reach, size_t arch) {
    return tally->seen[reach][arch].containers > 0 &&
           100 * tally->seen[reach][arch].containers >= tally->containers;
}

GpuCode gpu_code_read(Arena *arena, Source section) {
    FatbinTally *tally = ARENA_NEW(arena, FatbinTally, 1);
    GpuCode code = {0};
    tally->section = section;
    count_containers(tally);
    for (size_t arch = 0; arch < ARCH_LIMIT; arch++) {
        const char *card = str_format(arena, "%zu.%zu", arch / 10, arch % 10);
        bool is_for_family = is_served(tally, RUNS_ON_FAMILY, arch),
             is_exact = is_served(tally, RUNS_ON_ONE_CARD, arch);
        if (is_for_family || is_exact)
            list_add(arena, &code.kernels, card);
        if (is_exact && !is_for_family)
            list_add(arena, &code.exact, card);
        if (is_served(tally, RUNS_ON_LATER, arch))
            list_add(arena, &code.ptx, card);
    }
    if (code.kernels.len + code.ptx.len == 0)
        return code;
    code.bytes = section.size;
    code.ptx_cuda = cuda_of_isa(arena, tally->isa);
    code.cuda = cuda_of_cubin(arena, section, &tally->smallest_cubin);
    code.cuda = code.cuda ? code.cuda : code.ptx_cuda;
    return code;
}
