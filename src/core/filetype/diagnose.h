/* Why a file is not what its name promises. */
#pragma once

#include "core/base/source.h"
#include "core/catalog/nvidia_files.h"

typedef enum { FILE_FAULT_NONE, FILE_FAULT_HTML, FILE_FAULT_CUT_SHORT } FileFaultKind;

typedef struct {
    FileFaultKind kind;
    const char *reason; /* such as "looks cut short: it is empty" */
} FileFault;

/* What shows without a hash. `size` is what it should have, or zero. With `thorough`, a compressed
 * file that does not state its length is decoded. What cannot be read has no fault. */
FileFault file_diagnose(Arena *arena, Source file, uint64_t size, bool thorough);
/* Fails with ERR_INTEGRITY, saying what to do about it. */
bool file_fault_fail(FileFault fault, const char *name, Err *err);
/* The same for a file that has the name of `nvidia_file`, but the hash `actual`. */
bool file_fault_fail_impostor(const NvidiaFile *nvidia_file, const char *name, Source file,
                              Digest actual, Err *err);
