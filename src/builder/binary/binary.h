/* What a compiled file needs in order to load. */
#pragma once

#include "core/base/source.h"
#include "core/model/platform.h"

typedef enum {
    BINARY_FOREIGN, /* for another processor, or no program at all */
    BINARY_DAMAGED,
    BINARY_ELF,
    BINARY_PE,
} BinaryKind;

/* The GPU code in a file. Cards are named by compute capability, oldest first. */
typedef struct {
    uint64_t bytes; /* zero if there is none */
    TextList kernels, ptx;
    TextList exact;       /* those of `kernels` that run on no later card */
    const char *cuda;     /* the series of the toolkit that compiled it, or NULL */
    const char *ptx_cuda; /* the oldest series whose driver can compile the PTX, or NULL */
} GpuCode;

/* An extension that was compiled against numpy 2 works with numpy 1 too. */
typedef enum { NUMPY_UNUSED, NUMPY_ONLY_1, NUMPY_ANY } NumpyAbi;

/* All but `kind` is empty unless the file is for one of our platforms. */
typedef struct Binary {
    BinaryKind kind;
    unsigned cpu_level; /* ELF: 1 to 4 for x86-64 to x86-64-v4; 0 if it does not say */
    const Platform *platform;
    TextList libraries; /* such as "libc.so.6" */
    TextList delayed;   /* PE: those that are loaded on first use */
    GpuCode gpu;
    NumpyAbi numpy;

    /* The rest is ELF's. */
    bool has_runpath; /* then the RPATH of the program does not count for it */
    TextList run_paths;
    TextList versions;         /* such as "libstdc++.so.6 GLIBCXX_3.4.21"; none of glibc's */
    TextList defined_versions; /* such as "GLIBCXX_3.4.21" */
    const char *glibc;         /* the oldest that has the versions that it needs; may be NULL */
    Str imports;               /* the symbols that no system library has, each with a terminator */
    Str exports;               /* a symbol_hash for each, in four bytes */
} Binary;

/* GNU's hash of a symbol's name. */
uint32_t symbol_hash(Str name);
/* Moves the next one out of `*exports`. */
bool exports_next(Str *exports, uint32_t *hash);
/* The oldest glibc whose systems have such a version of the C++ runtime; NULL for any other. */
const char *glibc_of_cxx_version(const char *version);

/* Whether a file that begins with these bytes, however few, could be ELF or PE. */
bool binary_may_start(Str start);
/* Reads either format. Bad bytes make `*out` BINARY_DAMAGED; only a failure to read them fails. */
MUST_USE bool binary_read(Arena *arena, Source file, Binary *out, Err *err);
/* The number that an exported function returns, if its code does nothing else; otherwise zero. */
uint64_t binary_constant(Source file, const char *function);
Binary *binary_copy(Arena *arena, const Binary *binary);
