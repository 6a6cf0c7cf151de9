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

/* All but `kind` is empty unless the file is for one of our platforms. */
typedef struct Binary {
    BinaryKind kind;
    const Platform *platform;
    TextList libraries; /* such as "libc.so.6" */
    TextList delayed;   /* PE: those that are loaded on first use */
    TextList versions;  /* ELF: such as "GLIBCXX_3.4.21" */
    const char *glibc;  /* ELF: the oldest that has those versions; may be NULL */
    unsigned cpu_level; /* ELF: 1 to 4 for x86-64 to x86-64-v4; 0 if it does not say */
} Binary;

/* Whether a file that begins with these bytes, however few, could be ELF or PE. */
bool binary_may_start(Str start);
/* Reads either format. Bad bytes make `*out` BINARY_DAMAGED; only a failure to read them fails. */
MUST_USE bool binary_read(Arena *arena, Source file, Binary *out, Err *err);
/* The number that an exported function returns, if its code does nothing else; otherwise zero. */
uint64_t binary_constant(Source file, const char *function);
/* A copy in `arena`, without `versions`. */
Binary *binary_copy(Arena *arena, const Binary *binary);
